"""The groups of completions that share a prompt, which a trainer may have spread over several processes."""

import hashlib
import json
import os
import sys
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeVar

from ._errors import ClrError

T = TypeVar("T")


def _by_content(value: Any) -> Any:
    """Two copies of a picture or a tensor are different objects, and still one prompt."""
    if hasattr(value, "detach"):
        value = value.detach().cpu().float().numpy()
    if hasattr(value, "tobytes"):
        return [str(getattr(value, "shape", None) or getattr(value, "size", None)), _by_content(value.tobytes())]
    if isinstance(value, bytes | bytearray):
        return hashlib.blake2b(value).hexdigest()
    if hasattr(value, "model_dump"):
        return value.model_dump()
    return dict(value) if isinstance(value, Mapping) else getattr(value, "__dict__", None) or str(value)


def key_of(*parts: Any) -> bytes:
    """The same for equal parts, in any process."""
    return hashlib.blake2b(json.dumps(parts, default=_by_content, sort_keys=True).encode()).digest()


def gathered(own: list[T]) -> tuple[list[T], slice]:
    """The items of all processes in the order of their ranks, and which are this one's. Every process must call it."""
    distributed = sys.modules.get("torch.distributed")
    if distributed is None or not (distributed.is_available() and distributed.is_initialized()):
        if os.environ.get("WORLD_SIZE", "1") not in ("", "1"):
            raise ClrError(
                "WORLD_SIZE says that other processes hold parts of each group, but torch.distributed is not started"
            )
        return own, slice(None)
    by_rank: list[list[T]] = [[] for _ in range(distributed.get_world_size())]
    distributed.all_gather_object(by_rank, own)
    start = sum(map(len, by_rank[: distributed.get_rank()]))
    return [item for items in by_rank for item in items], slice(start, start + len(own))


def by_key(keys: Sequence[Hashable], size: int | None) -> list[list[int]]:
    """The places of equal keys, in runs of at most `size`."""
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    step = size or len(keys)
    return [own[start : start + step] for own in places.values() for start in range(0, len(own), step)]
