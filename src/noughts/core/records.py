"""Structs for kernels: a class names and explains the fields, and NumPy lays them out."""

from collections.abc import Iterator
from typing import Protocol, TypeVar, cast, get_type_hints

import numpy as np

Struct = TypeVar("Struct")


class Records(Protocol[Struct]):
    """An array of structs. Reading an item gives a view of it, and assigning one copies it."""

    def __getitem__(self, index: int) -> Struct: ...

    def __setitem__(self, index: int, value: Struct) -> None: ...

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Struct]: ...

    def tobytes(self) -> bytes: ...


_layouts: dict[type, np.dtype[np.void]] = {}


def allocate(struct: type[Struct], count: int) -> Records[Struct]:
    """Zeroed structs. Each field of the class is annotated with its NumPy type, as in "u2"."""
    if struct not in _layouts:
        hints = get_type_hints(struct, include_extras=True)
        fields = [(name, hint.__metadata__[0]) for name, hint in hints.items()]
        _layouts[struct] = np.dtype((np.record, np.dtype(fields, align=True)))
    return cast(Records[Struct], np.zeros(count, _layouts[struct]))
