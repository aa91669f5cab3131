"""Hands tables to the reader of files, so that they are read by the same rules, and keeps Ctrl-C working meanwhile."""

import importlib
import importlib.util
import tempfile
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from ._values import as_json, as_text

T = TypeVar("T")
_POLL_SECONDS = 0.1


def is_table(data: Any) -> bool:
    return hasattr(data, "__arrow_c_stream__") or hasattr(data, "column_names") or hasattr(data, "iloc")


def _write_rows(rows: Any, path: Path) -> None:
    def present(value: Any) -> Any:
        return value if isinstance(value, str | list | dict) or as_text(value) is not None else None

    with path.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(as_json({str(name): present(cell) for name, cell in row.items()}) + "\n" for row in rows)


def _write_table(table: Any, path: Path) -> None:
    if hasattr(table, "iloc") and any(name is not None for name in table.index.names):
        table = table.reset_index(allow_duplicates=True)
    if hasattr(table, "write_ipc_stream"):  # polars needs no pyarrow.
        table.write_ipc_stream(path)
        return
    if hasattr(table, "__arrow_c_stream__") and importlib.util.find_spec("pyarrow"):
        pyarrow = importlib.import_module("pyarrow")
        try:
            batches = pyarrow.RecordBatchReader.from_stream(table)
        except pyarrow.ArrowException:  # A pandas column that mixes numbers and text has no Arrow type.
            pass
        else:
            with pyarrow.ipc.new_stream(str(path), batches.schema) as writer:
                for batch in batches:
                    writer.write_batch(batch)
            return
    _write_rows(table.to_dict("records") if hasattr(table, "iloc") else table, path)


def run_on(items: list[Any], work: Callable[[list[Any], list[Any]], T]) -> T:
    """Calls `work` with the paths and the problems that `items` come to, on a thread that Ctrl-C abandons."""
    dicts = [item for item in items if isinstance(item, Mapping)]
    rows = [row for row in dicts if "trajectories" not in row]
    problems = [row for row in dicts if "trajectories" in row]
    paths = [item for item in items if not isinstance(item, Mapping)]
    result: Future[T] = Future()

    def run() -> None:
        try:
            with tempfile.TemporaryDirectory(prefix="clr-") as folder:
                for place, item in enumerate(paths):
                    if is_table(item):
                        paths[place] = Path(folder, f"table-{place}")
                        paths[place].touch(0o600)
                        _write_table(item, paths[place])
                if rows:
                    paths.append(Path(folder, "rows"))
                    paths[-1].touch(0o600)
                    _write_rows(rows, paths[-1])
                result.set_result(work(paths, problems))
        except BaseException as error:
            result.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(_POLL_SECONDS)
    return result.result()
