"""Arguments, answers and gold answers, as the native half takes them."""

import json
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _core


def listed(names: str | Iterable[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def rules(
    answer: str | None,
    choices: Iterable[Any] | None = None,
    ignore_field: str | Iterable[str] | None = None,
    exact: bool = False,
    tolerance: float | None = None,
    merge_fields: bool = False,
    any_order: bool = False,
    question: Any = None,
    field: str | Iterable[str] | None = None,
) -> _core.Rules:
    options = [] if choices is None else choices.split(",") if isinstance(choices, str) else choices
    named = [str(choice).strip() for choice in options]
    paths = listed(field), listed(ignore_field)
    native = _core.Rules(answer or None, named, *paths, bool(exact), tolerance, bool(merge_fields))
    if any_order:
        return native.in_any_order(None)
    asked = _core.question_in(question)
    return native if asked is None else native.in_any_order(asked)


def attribute(holder: Any, name: str) -> Any:
    """Of a dict or of a client's object alike."""
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def _plain(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "tolist"):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else getattr(value, "__dict__", None) or str(value)


def as_json(value: Any) -> str:
    return json.dumps(value, default=_plain, ensure_ascii=False)


def as_text(answer: Any) -> str | None:
    """An answer or a gold answer, or None if it is missing."""
    if isinstance(answer, bool | np.bool_):
        return str(answer).lower()
    # pandas marks a missing value with NaN or with its own NA.
    is_missing = math.isnan(answer) if isinstance(answer, float | np.floating) else type(answer).__name__ == "NAType"
    if answer is None or is_missing:
        return None
    return str(answer).encode(errors="replace").decode()
