"""Holds a key so that it is in no pickle and no `repr`."""

import os
from typing import Any

from . import _core


class Key:
    """A key. Unpickled, it is read from `variable` again if it came from there, and else it is gone."""

    __slots__ = ("_value", "_variable")

    def __init__(self, value: str | None, variable: str | None = None) -> None:
        self._value = value
        self._variable = variable if variable and value == os.environ.get(variable) else None

    def reveal(self) -> str | None:
        return self._value

    def is_gone(self) -> bool:
        """Whether it was passed in, and a pickle has left it out."""
        return self._value is None and self._variable is None

    def __repr__(self) -> str:
        return "<key>"

    def __reduce__(self) -> tuple[Any, tuple[str | None]]:
        return _unpickled, (self._variable,)


def _unpickled(variable: str | None) -> Key:
    return Key(variable and os.environ.get(variable), variable)


class KeyedUrl(Key):
    """A URL that holds a key. Nothing works without it, so it pickles only if it came from the environment."""

    __slots__ = ()

    def __reduce__(self) -> tuple[Any, tuple[str | None]]:
        if self._variable is None:
            raise TypeError("cannot pickle a URL that holds a key; set it in OPENAI_BASE_URL instead")
        return super().__reduce__()


def guarded(url: str) -> str | Key:
    return KeyedUrl(url, "OPENAI_BASE_URL") if _core.holds_key(url) else url


def revealed(value: Any) -> Any:
    """`value`, with each `Key` in it replaced by its text."""
    if isinstance(value, dict):
        return {name: revealed(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(revealed, value))
    return value.reveal() if isinstance(value, Key) else value
