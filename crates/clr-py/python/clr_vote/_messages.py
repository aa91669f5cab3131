"""What models said, in the shapes in which clients and trainers hold it."""

import json
import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _core


class Message(NamedTuple):
    text: str
    tool_calls: str | None = None
    finish_reason: str | None = None
    refusal: str | None = None


def rules(
    answer: str | None,
    choices: Iterable[Any] | None = None,
    ignore_field: str | Iterable[str] | None = None,
    exact: bool = False,
    tolerance: float | None = None,
    merge_fields: bool = False,
    any_order: bool = False,
    question: Any = None,
) -> _core.Rules:
    listed = [] if choices is None else choices.split(",") if isinstance(choices, str) else choices
    ignored = [ignore_field] if isinstance(ignore_field, str) else list(ignore_field or ())
    named = [str(choice).strip() for choice in listed]
    native = _core.Rules(answer or None, named, ignored, bool(exact), tolerance, bool(merge_fields))
    if any_order:
        return native.in_any_order(None)
    asked = question_in(question)
    return native if asked is None else native.in_any_order(asked)


def field(holder: Any, name: str) -> Any:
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


def choices_of(completion: Any) -> list[Any] | None:
    """The choices of a chat completion; None for anything else."""
    choices = field(completion, "choices")
    if not isinstance(choices, list) or not choices:
        return None
    is_choice = field(choices[0], "message") is not None or field(choices[0], "finish_reason") is not None
    return choices if is_choice else None


def _is_message(item: Any) -> bool:
    has = item.__contains__ if isinstance(item, Mapping) else lambda name: hasattr(item, name)
    is_a_turn = field(item, "role") in ("assistant", "model", "user", "system", "tool", "developer")
    return is_a_turn and (has("content") or has("tool_calls"))


def _content(content: Any) -> str:
    if not isinstance(content, list | tuple | np.ndarray):
        return content if isinstance(content, str) else ""
    shown = (part for part in content if field(part, "type") in (None, "text", "output_text"))
    return _core.join_parts([part if isinstance(part, str) else str(field(part, "text") or "") for part in shown])


def _of_turn(turn: Any, finish_reason: Any = None) -> Message:
    calls = field(turn, "tool_calls")
    has_calls = isinstance(calls, list | tuple | np.ndarray) and len(calls) > 0
    reason = finish_reason if isinstance(finish_reason, str) else None
    text = _content(field(turn, "content")) or _content(field(field(turn, "audio"), "transcript"))
    refusal = _content(field(turn, "refusal")) or None
    return Message(text, as_json(calls) if has_calls else None, reason, refusal)


def message_in(item: Any) -> Message | None:
    """The reply in a chat completion, a choice, a message or a conversation; None if `item` is none of those."""
    if isinstance(item, str | int | float | None):
        return None
    if choices := choices_of(item):
        item = choices[0]
    reason = field(item, "finish_reason")
    turn = field(item, "message")
    if turn is not None and (_is_message(turn) or reason is not None):
        return _of_turn(turn, reason)
    if isinstance(reason, str) and isinstance(field(item, "text"), str):
        return Message(field(item, "text"), None, reason)
    if _is_message(item):
        return _of_turn(item)
    if isinstance(item, list | tuple | np.ndarray) and np.iterable(item) and len(item) and _is_message(item[-1]):
        own = [turn for turn in item if field(turn, "role") in ("assistant", "model")]
        return _of_turn(own[-1]) if own else Message("")
    return None


def question_in(prompt: Any) -> str | None:
    """A text as it is, and of a conversation the user's last message."""
    if isinstance(prompt, list | tuple | np.ndarray):
        asked = [turn for turn in prompt if field(turn, "role") == "user"]
        return _content(field(asked[-1], "content")) if asked else None
    return prompt if isinstance(prompt, str) else None


def log_probs_in(item: Any) -> str | None:
    """The JSON of the log-probs of a choice or a chat completion."""
    if isinstance(item, str | int | float | None):
        return None
    log_probs = field((choices_of(item) or [item])[0], "logprobs")
    return None if log_probs is None else as_json(log_probs)


def completion(item: Any) -> Message:
    """Whatever a trainer passes as a completion. What cannot be read is a reply with no answer."""
    if isinstance(item, str):
        return Message(item)
    if message := message_in(item):
        return message
    # TRL's own examples leave the role out.
    last = item[-1] if isinstance(item, list | tuple) and item else item
    if field(last, "content") is not None or field(last, "tool_calls") is not None:
        return _of_turn(last)
    if isinstance(item, bytes):
        return Message(item.decode(errors="replace"))
    return Message(as_json(item) if isinstance(item, Mapping | list) else as_text(item) or "")
