"""Positions as torch sees them. Only one input in 15 is on, so they stay a sparse matrix."""

import functools
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn

from noughts.games.ultimate.grid import FORCED_IMAGES
from noughts.games.ultimate.state import State
from noughts.runtime.structs import allocate
from noughts.search.nnue.features import PARTS, fill_keys, part_inputs


class Batch(NamedTuple):
    inputs: sparse.csr_array
    """(positions, inputs), of ones."""
    forced: NDArray[np.int64]


def batch_of(states: NDArray[np.void], symmetries: NDArray[np.int64]) -> Batch:
    keys = np.zeros((len(states), PARTS), dtype=np.uint32)
    fill_keys(states, symmetries, allocate(State, len(states)), keys)
    by_key = _key_inputs()[keys.ravel()]
    # Keeping only every 13th row boundary joins the rows of each position's keys.
    joined = by_key.data, by_key.indices, by_key.indptr[::PARTS].copy()
    inputs = sparse.csr_array(joined, shape=(len(states), by_key.shape[1]))
    return Batch(inputs, FORCED_IMAGES[symmetries, states["forced"]])


@functools.cache
def _key_inputs() -> sparse.csr_array:
    return sparse.block_diag([sparse.csr_array(part) for part in part_inputs()], format="csr")


def summed_rows(rows: Tensor, inputs: sparse.csr_array) -> Tensor:
    """`inputs @ rows`, for inputs of 0 and 1. With torch's own gradient it takes twice as long."""
    return cast(Tensor, _SummedRows.apply(rows, inputs))  # type: ignore[no-untyped-call]


class _SummedRows(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, inputs: sparse.csr_array) -> Tensor:
        context.inputs = inputs
        return _times(inputs, rows)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _times(context.inputs.T.tocsr(), gradient.contiguous()), None


def _times(ones: sparse.csr_array, rows: Tensor) -> Tensor:
    which, starts = (torch.from_numpy(part).to(rows.device) for part in (ones.indices, ones.indptr))
    return nn.functional.embedding_bag(
        which, rows.detach(), starts, mode="sum", include_last_offset=True
    )
