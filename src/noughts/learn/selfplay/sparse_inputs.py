"""Positions as torch sees them. Only one input in 15 is on, so they stay as keys."""

import functools
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn

from noughts.games.bits import unsigned
from noughts.games.ultimate.grid import FORCED_IMAGES
from noughts.games.ultimate.state import State
from noughts.kernels.compiling import kernel
from noughts.kernels.structs import allocate
from noughts.kernels.vectors import LANES, add_floats, load, store
from noughts.search.nnue.features import PARTS, Keys, fill_keys, part_inputs

Floats = NDArray[np.float32]
Inputs = NDArray[np.int16]
Counts = NDArray[np.int64]


class Batch(NamedTuple):
    keys: Keys
    """(positions, parts): a number for each part of a position, which stands for its inputs."""
    forced: NDArray[np.int64]
    """The board that each mover is sent to, which chooses the net's head."""


def batch_of(states: NDArray[np.void], symmetries: NDArray[np.int64]) -> Batch:
    """Encodes each state in its own symmetry."""
    keys = np.zeros((len(states), PARTS), dtype=np.uint32)
    fill_keys(states, symmetries, allocate(State, len(states)), keys)
    return Batch(keys, FORCED_IMAGES[symmetries, states["forced"]])


def summed_rows(rows: Tensor, keys: Keys) -> Tensor:
    """Sums the rows of each position's inputs, in half the time that `embedding_bag` takes."""
    hidden = rows.shape[1]
    padded = nn.functional.pad(rows.cpu(), (0, -hidden % LANES))
    sums = cast(Tensor, _SummedRows.apply(padded, keys))  # type: ignore[no-untyped-call]
    return sums[:, :hidden].to(rows.device)


class _SummedRows(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, keys: Keys) -> Tensor:
        context.inputs = np.empty((len(keys), _most_on() + LANES), np.int16)
        context.counts = np.empty(len(keys), np.int64)
        context.shape = rows.shape
        sums = torch.zeros(len(keys), rows.shape[1])
        _list_inputs(keys, *_key_inputs(), context.inputs, context.counts)
        _gather(context.inputs, context.counts, rows.detach().numpy(), sums.numpy())
        return sums

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        rows = torch.zeros(context.shape)
        _scatter(context.inputs, context.counts, rows.numpy(), gradient.contiguous().numpy())
        return rows, None


@functools.cache
def _most_on() -> int:
    """Counts the most inputs that can be on in one position."""
    return sum(int(part.sum(axis=1).max()) for part in part_inputs())


@functools.cache
def _key_inputs() -> tuple[Keys, Inputs]:
    """Returns where each key's inputs start in a list of them all, and that list."""
    every = sparse.block_diag([sparse.csr_array(part) for part in part_inputs()], format="csr")
    return every.indptr.astype(np.uint32), np.pad(every.indices.astype(np.int16), (0, LANES))


@kernel
def _list_inputs(keys: Keys, starts: Keys, every: Inputs, inputs: Inputs, counts: Counts) -> None:
    """Lists and counts the inputs that are on in each position.

    Each copy is a whole vector. It runs past its key's inputs, and the next overwrites the excess.
    """
    for position in range(len(keys)):
        counts[position] = 0
        for key in keys[position]:
            store(inputs[position], counts[position], load(every, starts[key]))
            counts[position] += starts[key + 1] - starts[key]


@kernel
def _gather(inputs: Inputs, counts: Counts, rows: Floats, sums: Floats) -> None:
    """Adds the rows of each position's inputs to its sum."""
    for unit in range(0, rows.shape[1], LANES):
        for position in range(len(counts)):
            total = load(sums[position], unit)
            for nth in range(counts[position]):
                total = add_floats(total, load(rows[unsigned(inputs[position, nth])], unit))
            store(sums[position], unit, total)


@kernel
def _scatter(inputs: Inputs, counts: Counts, rows: Floats, sums: Floats) -> None:
    """Adds each position's gradient to the rows of its inputs."""
    for unit in range(0, rows.shape[1], LANES):
        for position in range(len(counts)):
            share = load(sums[position], unit)
            for nth in range(counts[position]):
                row = rows[unsigned(inputs[position, nth])]
                store(row, unit, add_floats(load(row, unit), share))
