"""Hands tables to the native half, and takes its results back in the same kind of table."""

import importlib
import importlib.util
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from typing import Any, TypeVar

from . import _core
from ._values import as_json, as_text

T = TypeVar("T")
_POLL_SECONDS = 0.1


def _library(data: Any) -> str:
    """The package that defines the class of `data`, or the class that this derives from."""
    packages = [own.__module__.partition(".")[0] for own in type(data).__mro__]
    return next((name for name in packages if name in ("pandas", "polars", "pyarrow", "datasets")), "")


def _pyarrow() -> Any:
    return importlib.util.find_spec("pyarrow") and importlib.import_module("pyarrow")


def is_table(data: Any) -> bool:
    has_columns = hasattr(data, "__arrow_c_stream__") or hasattr(data, "column_names") or hasattr(data, "iloc")
    return has_columns or _library(data) == "polars"


def as_lines(rows: Iterable[Mapping[Any, Any]]) -> bytes:
    """`rows` in JSON Lines."""

    def present(value: Any) -> Any:
        return value if isinstance(value, str | list | dict) or as_text(value) is not None else None

    lines = (as_json({str(name): present(cell) for name, cell in row.items()}) + "\n" for row in rows)
    return "".join(lines).encode(errors="replace")


def _of_pandas(frame: Any) -> Any:
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    if pyarrow := _pyarrow():
        try:
            return pyarrow.Table.from_pandas(frame, preserve_index=False)
        except (pyarrow.ArrowException, OverflowError, UnicodeError):
            pass  # A column that mixes numbers and text has no Arrow type.
    return as_lines(frame.to_dict("records"))


def as_source(data: Any) -> Any:
    """A table as something with `__arrow_c_stream__`, or failing that as lines. A path stays as it is."""
    match _library(data):
        case "pandas":
            return _of_pandas(data)
        case "polars":
            return data.lazy().collect()
        case "datasets":
            return data.with_format("arrow")[:]
    return as_lines(data) if is_table(data) and not hasattr(data, "__arrow_c_stream__") else data


def like(data: Any, outcomes: _core.Outcomes) -> Any:
    """`outcomes` in the kind of table that `data` is. Any other table gets pyarrow's, and the rest a list."""
    library, pyarrow = _library(data), _pyarrow()
    if library == "polars":
        polars = importlib.import_module("polars")
        frame = polars.DataFrame(outcomes.table())
        return frame.lazy() if isinstance(data, polars.LazyFrame) else frame
    if library == "pandas":
        pandas = importlib.import_module("pandas")
        frame = pyarrow.table(outcomes.table()).to_pandas() if pyarrow else pandas.DataFrame(outcomes.rows())
        return frame.astype({"index": "Int64"})  # It is missing where the vote abstains.
    if not (is_table(data) and pyarrow):
        return outcomes.rows()
    table = pyarrow.table(outcomes.table())
    return table.to_batches()[0] if isinstance(data, pyarrow.RecordBatch) else table


def interruptibly(work: Callable[[], T]) -> T:
    """Calls `work` on a thread that Ctrl-C abandons."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(_POLL_SECONDS)
    return result.result()
