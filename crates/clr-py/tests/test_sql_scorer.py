"""The manual's scorer for SQL. The database and the queries are invented."""

import re
import sqlite3
from contextlib import closing

import pytest
import upstream as scripted
from conftest import ROOT


@pytest.fixture
def manual(upstream, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", upstream.url)
    with closing(sqlite3.connect("shop.db")) as shop:
        shop.executescript("create table orders (total); insert into orders values (3), (9), (4);")
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/voting.md").read_text(), re.DOTALL)
    names = {}
    exec(code, names)
    return names


def test_queries_that_give_the_same_rows_beat_a_commoner_one_that_fails(manual, monkeypatch):
    right = [
        "SELECT max(total) FROM orders",
        "Sort them:\n```sql\nSELECT total FROM orders ORDER BY total DESC LIMIT 1;\n```",
    ]
    queries = ["SELECT max(amount) FROM orders"] * 3 + right + ["SELECT max(amount) FROM orders;"] * 3
    monkeypatch.setattr(scripted, "says", lambda request, _: (queries[request["seed"]], None))
    solution = manual["engine"].solve([{"role": "user", "content": "The largest order?"}], seed=0)
    assert solution.message["content"] in right


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM orders",
        "SELECT 1; DROP TABLE orders",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'copy.db'",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n",
    ],
)
def test_a_query_that_writes_or_never_ends_is_a_crash(manual, tmp_path, query):
    assert manual["run_query"]([], query) == {"outputs": [None]}
    assert [file.name for file in tmp_path.iterdir()] == ["shop.db"]
    assert manual["rows"]("shop.db", "SELECT count(*) FROM orders") == ["(3,)"]
