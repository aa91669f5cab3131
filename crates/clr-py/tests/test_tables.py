"""Tables in memory and Arrow on disk read as files do. All rows are invented."""

import _thread
import signal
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

    def work(*_):
        may_finish.wait(0.05)
        _thread.interrupt_main()
        may_finish.wait(30)
        finished.set()

    with pytest.raises(KeyboardInterrupt):
        _tables.run_on([], work)
    assert not finished.is_set()
    may_finish.set()
