"""Votes on all the problems of a table."""

import warnings
from typing import TYPE_CHECKING, Any

from . import _core
from ._errors import weighting
from ._fitting import FittedModel, named_judge
from ._reading import Problems, Reading, read
from ._strategy import Strategy
from ._tables import like

if TYPE_CHECKING:
    from typing_extensions import Unpack


def vote_table(
    frame: Problems,
    *,
    m: int | None = None,
    binary: bool = False,
    method: str = "clr",
    model: FittedModel | None = None,
    strategy: Strategy | None = None,
    min_confidence: float = 0.0,
    **reading: "Unpack[Reading]",
) -> Any:
    """Pick an answer for each problem in a pandas, polars or Arrow table, exactly as `clr vote` does for a file.

    The result is the same kind of table, with a row for each problem in order of first appearance. Its columns are
    the fields of `clr vote --json`, and `index` counts among the problem's own rows. A path or a list of dicts gives a
    list of dicts.

    `strategy` is replayed on each generator's samples in the order of their rows. The other arguments are those of
    `vote`, and of `evaluate` for reading. So `column={"id": "task", "text": "reply"}` names columns whose names are
    not usual.

    Raises:
        ClrError: At the first row or problem that is unusable. Rows are counted from 1.
    """
    judge = named_judge(method, model, strategy, min_confidence)
    rule = weighting(m, binary)
    outcomes, said = read(lambda source: _core.vote_table(source, rule, judge), frame, reading, takes_problems=False)
    for warning in said:
        warnings.warn(warning, stacklevel=2)
    return like(frame, outcomes)
