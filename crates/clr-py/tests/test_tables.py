"""Tables in memory and Arrow on disk read as files do. All rows are invented."""

import _thread
import json
import random
import signal
import tempfile
import threading

import clr_vote
import pytest
from clr_vote import _tables

pa = pytest.importorskip("pyarrow")
pd = pytest.importorskip("pandas")

ROWS = [
    {"id": problem, "pred": pred, "gold": "1", "scores": scores}
    for problem in range(5)
    for pred, scores in (("1", [0.9, 1.0]), ("2", [0.25]), ("2", [0.5]), (None, [0.5]))
]


def summary(problems):
    evaluation = clr_vote.evaluate(problems)
    return evaluation["problems"], [evaluation["methods"][method]["accuracy"] for method in ("majority", "clr")]


def test_tables_in_memory():
    frame = pd.DataFrame(ROWS)
    mixed = frame.assign(gold=[1, "1"] * 10)
    for table in (ROWS, frame, frame.set_index("id"), frame.astype({"pred": "category"}), mixed, pa.table(frame)):
        assert summary(table) == (5, [0, 1])
    assert summary(pytest.importorskip("polars").DataFrame(ROWS)) == (5, [0, 1])


def test_arrow_and_parquet_on_disk_with_a_column_of_no_use(tmp_path):
    import pyarrow.feather
    import pyarrow.parquet

    table = pa.Table.from_pylist(ROWS).append_column("took", pa.array([1] * 20, pa.duration("s")))
    table = table.set_column(0, "id", pa.array([str(row["id"]).encode() for row in ROWS]))
    for codec in ("lz4", "zstd"):
        pyarrow.feather.write_feather(table, tmp_path / "file", compression=codec, chunksize=3)
        assert summary(tmp_path / "file") == (5, [0, 1])
    for codec in ("none", "snappy", "gzip", "brotli", "lz4", "zstd"):
        pyarrow.parquet.write_table(table, tmp_path / "file", compression=codec)
        assert summary(tmp_path / "file") == (5, [0, 1])
    (tmp_path / "state.json").write_text("{}")
    with pa.ipc.new_stream(tmp_path / "data-00000-of-00001.arrow", table.schema) as writer:
        writer.write_table(table)
    assert summary(tmp_path) == (5, [0, 1])


@pytest.fixture
def ctrl_c_raises():
    """A job that a shell starts in the background inherits an ignored Ctrl-C."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def test_ctrl_c_does_not_wait_for_the_work(ctrl_c_raises):
    may_finish = threading.Event()
    finished = threading.Event()

    def work():
        may_finish.wait(0.05)
        _thread.interrupt_main()
        may_finish.wait(30)
        finished.set()

    with pytest.raises(KeyboardInterrupt):
        _tables.interruptibly(work)
    assert not finished.is_set()
    may_finish.set()


def as_rows(table):
    return (table.to_arrow() if hasattr(table, "to_arrow") else pa.table(table)).to_pylist()


def rows_of(path):
    problems = map(json.loads, path.read_text().splitlines())
    return [{"id": problem["id"], **sample} for problem in problems for sample in problem["trajectories"]]


def test_a_table_comes_back_as_its_own_kind_and_through_no_file(monkeypatch):
    pl = pytest.importorskip("polars")
    monkeypatch.setattr(tempfile, "tempdir", "/no/such/folder")
    for table in (pd.DataFrame(ROWS), pl.DataFrame(ROWS), pa.Table.from_pylist(ROWS), pa.RecordBatch.from_pylist(ROWS)):
        votes = clr_vote.vote_table(table)
        assert type(votes) is type(table)
        assert [(row["id"], row["answer"], row["index"]) for row in as_rows(votes)] == [(id, "1", 0) for id in range(5)]
        assert summary(table) == (5, [0, 1])
    assert clr_vote.vote_table(pl.LazyFrame(ROWS), method="majority").collect()["answer"].to_list() == ["2"] * 5
    assert [row["answer"] for row in clr_vote.vote_table(ROWS)] == ["1"] * 5
    monkeypatch.setattr(_tables, "_pyarrow", lambda: None)
    assert clr_vote.vote_table(pd.DataFrame(ROWS))["answer"].tolist() == ["1"] * 5


@pytest.mark.parametrize("learned", ["model", "strategy"])
def test_a_table_gets_what_the_command_gives(clr, data, tmp_path, learned):
    source, file = data / "models.jsonl", tmp_path / "learned.json"
    made = clr_vote.fit(source) if learned == "model" else clr_vote.tune(source, cost=6, price={"judge": 0.25})
    made.save(file)
    expected = clr("vote", source, f"--{learned}", file, "--min-confidence", "0.6", "--json")
    votes = clr_vote.vote_table(pa.Table.from_pylist(rows_of(source)), min_confidence=0.6, **{learned: made})
    assert {row["answer"] is None for row in expected} == {True, False}
    for ours, theirs in zip(votes.to_pylist(), expected, strict=True):
        assert {name: ours[name] for name in theirs} == theirs


def test_paths_and_errors_in_a_table():
    tries = [{"out": {"said": text}} for text in ("#### 1", "#### 2", "#### 2")]
    table = pa.Table.from_pylist([{"task_id": "a", "tries": tries}])
    with pytest.raises(clr_vote.ClrError) as raised:
        clr_vote.vote_table(table)
    arguments = str(raised.value).partition("such as with ")[2]
    assert clr_vote.vote_table(table, **eval(f"dict({arguments})"))["answer"].to_pylist() == ["2"]
    with pytest.raises(clr_vote.ClrError, match="the table, line 2: column `tokens`"):
        clr_vote.vote_table(pa.table({"id": [1, 1], "answer": [1, 2], "tokens": [3, -1]}))
    with pytest.raises(clr_vote.ClrError, match="column `answer`: values of the type Interval"):
        clr_vote.vote_table(pa.table({"id": [1], "answer": pa.array([(1, 2, 3)], pa.month_day_nano_interval())}))


def test_gold_answers_in_memory():
    samples = pd.DataFrame(ROWS).drop(columns="gold")
    golds = pd.DataFrame({"id": range(5), "gold": ["2"] * 5})
    for gold in (golds, pa.table(golds), golds.set_index("id")["gold"], dict.fromkeys(range(5), 2)):
        assert clr_vote.evaluate(samples, gold=gold)["methods"]["majority"]["accuracy"] == 1


def test_keys_that_cannot_be_hashed_are_compared_with_few_others():
    comparisons = 0

    class Counted(list):
        def __eq__(self, other):
            nonlocal comparisons
            comparisons += 1
            return super().__eq__(other)

    result = clr_vote.vote([*range(1000), 7.0], key=lambda n: Counted([{"rows": [(n, "a")]}]))
    assert (result.original, result.votes, comparisons) == (7, 2, 1)


def test_plain_lists_are_read_as_any_other_sequence_is():
    rng = random.Random(0)
    texts = ["1", "1.0", r"\frac12", "0.5", "A", "", " ", None, 7, r"So \boxed{7}.", "I give up.", "\ud800", "x = 1"]
    rows = [None, [], 0.5, True, (1, 0.25), [0.9, 0.8, 1.0]]
    for _ in range(300):
        answers = rng.choices(texts, k=rng.randint(1, 8))
        verdicts, tokens = rng.choices(rows, k=len(answers)), rng.choices(range(4), k=len(answers))
        options = rng.choice([{}, {"tokens": tokens}, {"answer": "math"}, {"exact": True}, {"choices": "A,1"}])
        plain, other = (clr_vote.vote(given, verdicts, **options) for given in (answers, iter(answers)))
        assert plain == other and plain.original is other.original
