"""Directions, which turn the embeddings of claims into verdicts, and how to fit them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._errors import ClrError
from ._reading import FilePath, Problems, Reading, read

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Directions:
    """A direction and a bias for each place of a claim. Get them from `fit_directions` or `load`.

    `report` is what `clr directions fit --json` prints, or None if they were loaded.
    """

    def __init__(self, text: str, report: dict[str, Any] | None = None) -> None:
        """Read the contents of a directions file, and refuse one that was changed."""
        self._native = _core.Directions(text)
        self.report = report

    def __reduce__(self) -> tuple[type, tuple[str, dict[str, Any] | None]]:
        return type(self), (self._native.file_text(), self.report)

    @classmethod
    def load(cls, path: FilePath) -> "Directions":
        """Read a file that `clr directions fit` or `save` wrote."""
        return cls(Path(path).read_text(encoding="utf-8-sig"))

    def save(self, path: FilePath) -> None:
        """Write a file that `clr vote --directions` reads."""
        Path(path).write_text(self._native.file_text(), encoding="utf-8")

    def verdicts(self, embeddings: ArrayLike) -> NDArray[np.float32]:
        """The verdict on each claim of `embeddings`, whose shape is (..., claims, dim)."""
        array = np.require(embeddings, np.float32, ["C", "A"])
        if array.ndim < 2:
            raise ClrError("embeddings must have the shape (..., claims, dim)")
        return self._native.verdicts(array.reshape(-1, *array.shape[-2:])).reshape(array.shape[:-1])


def _labelled(embeddings: ArrayLike, labels: ArrayLike) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """As (problems, K, claims, dim) and (problems, K, claims)."""
    array = np.require(embeddings, np.float32, ["C", "A"])
    sound = np.asarray(labels)
    if array.ndim not in (2, 3, 4) or array.size == 0:
        raise ClrError("embeddings must have the shape (n, dim), (n, claims, dim) or (problems, K, claims, dim)")
    if not np.isin(sound, (0, 1)).all():
        raise ClrError("labels must be true or false, or 1 or 0")
    if array.ndim > 2 and sound.shape == array.shape[:-2]:
        sound = np.broadcast_to(sound[..., None], array.shape[:-1])
    if sound.shape != array.shape[:-1]:
        raise ClrError(f"labels must have one entry for each claim or each trajectory, not the shape {sound.shape}")
    shape = array.shape[:1] + (1,) * (4 - array.ndim) + array.shape[1:]
    return array.reshape(shape), np.ascontiguousarray(sound, np.bool_).reshape(shape[:-1])


def fit_directions(
    data: Problems | ArrayLike,
    labels: ArrayLike | None = None,
    *,
    penalty: float | None = None,
    **reading: "Unpack[Reading]",
) -> Directions:
    """Learn directions by logistic regression, as `clr directions fit` does.

    Args:
        data: Problems, as for `evaluate`. Or, with `labels`, embeddings of the shape (n, dim), (n, claims, dim) or
            (problems, K, claims, dim). The report holds out every fifth entry along the first axis.
        labels: Whether each claim is sound, or each trajectory right.
        penalty: How hard weights are pulled to 0. It is `1 / C` in scikit-learn, on standardised features.
            By default it is 1, or lower where that would keep the verdicts less sure than they should be.
        reading: The arguments for reading problems, as for `evaluate`.
    """
    if labels is not None:
        embeddings, sound = _labelled(cast(ArrayLike, data), labels)
        return Directions(*_core.fit_directions_to_arrays(embeddings, sound, penalty))
    if isinstance(data, np.ndarray):
        raise ClrError("embeddings need labels")
    return Directions(*read(lambda source: _core.fit_directions(source, penalty), data, reading))
