"""Structs for kernels: a class names and explains the fields, and NumPy lays them out."""

import functools
import math
import mmap
from collections.abc import Iterator, Sequence
from typing import Any, Protocol, TypeVar, cast, get_type_hints

import numpy as np
from numpy.typing import NDArray

Struct = TypeVar("Struct")


class Structs(Protocol[Struct]):
    """An array of structs. Reading an item gives a view of it, and assigning one copies it."""

    def __getitem__(self, index: int) -> Struct: ...

    def __setitem__(self, index: int, value: Struct) -> None: ...

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Struct]: ...

    def tobytes(self) -> bytes: ...


LINE_BYTES = 64
STRUCTS: dict[str, type] = {}
"""Each class by its full name, which is also the title of its first field."""


def allocate(struct: type[Struct], count: int) -> Structs[Struct]:
    """Return zeroed structs. Each field of the class is annotated with a NumPy type, like "u2"."""
    return cast(Structs[Struct], np.zeros(count, _layout(cast(type, struct))))


def filled(struct: type[Struct], rows: Sequence[tuple[Any, ...]]) -> Structs[Struct]:
    """Return a struct for each row, which holds its fields in the order of the class."""
    return cast(Structs[Struct], np.array(rows, _layout(cast(type, struct))))


def touch_pages(structs: Structs[Struct]) -> None:
    """Write to each page without changing it, since only then does the system provide it."""
    np.asarray(structs).view(np.uint8)[:: mmap.PAGESIZE] += 0


@functools.cache
def _layout(struct: type) -> np.dtype[np.void]:
    hints = get_type_hints(struct, include_extras=True)
    fields: list[tuple[Any, str]] = [
        (name, hint.__metadata__[0])
        for name, hint in hints.items()
        if hasattr(hint, "__metadata__")
    ]
    # Without the title, numba could not tell apart two classes that have the same fields.
    title = f"{struct.__module__}.{struct.__name__}"
    STRUCTS[title] = struct
    name, kind = fields[0]
    fields[0] = (title, name), kind
    return np.dtype((np.record, np.dtype(fields, align=True)))


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """Return zeros that start on a line of the processor's cache, so that no vector spans two."""
    room = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + LINE_BYTES, dtype=np.uint8)
    start = -room.ctypes.data % LINE_BYTES
    return np.ndarray(shape, dtype, room, start)


def aligned_copy(array: NDArray[Any]) -> NDArray[Any]:
    copy = aligned_zeros(array.shape, array.dtype)
    copy[...] = array
    return copy
