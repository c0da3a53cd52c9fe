"""The deep learners' network, run in NumPy, so that playing needs no torch.

Its first layer is shared by the board's blocks of 3 by 3 squares. The others are dense. It has an
output for each action, and then one for the value.
"""

import functools
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Final, Literal

import numpy as np
from numpy.typing import NDArray

from noughts.search.batched import Batched, Judgement, Model
from noughts.search.evaluator import Layout, Net

KIND: Final = "network"
BLOCK = 3
BLOCK_INPUTS = 3 * BLOCK**2
Planes = NDArray[np.float32]


class PolicyAndValue(Batched):
    """The network of an `alphazero` entry."""

    guide: Literal["network"]  # type: ignore[assignment]

    @property
    def net_kind(self) -> str:
        return KIND

    def layout(self, shape: dict[str, Any]) -> Layout:
        layout: Layout = {}
        for layer, (inputs, outputs) in enumerate(layer_sizes(**shape)):
            layout[f"{layer}.weight"] = np.float32, (outputs, inputs)
            layout[f"{layer}.bias"] = np.float32, (outputs,)
        return layout

    def model(self, net: Net) -> Model:
        return functools.partial(_priors_and_values, net)


def layer_sizes(side: int, hidden: list[int]) -> list[tuple[int, int]]:
    """Each layer's inputs and outputs."""
    dense = [hidden[0] * (side // BLOCK) ** 2, *hidden[1:], side**2 + 1]
    return [(BLOCK_INPUTS, hidden[0]), *pairwise(dense)]


@functools.cache
def blocks(side: int) -> NDArray[np.int64]:
    """(blocks, 27): where each block's squares are in a flat observation."""
    places = np.arange(3 * side**2).reshape(3, side // BLOCK, BLOCK, side // BLOCK, BLOCK)
    return places.transpose(1, 3, 0, 2, 4).reshape(-1, BLOCK_INPUTS)


def outputs(net: Net, observations: Planes) -> Planes:
    count, arrays = len(observations), net.arrays
    signal = observations.reshape(count, -1)[:, blocks(net.shape["side"])]
    signal = _layer(arrays, 0, signal.reshape(-1, BLOCK_INPUTS)).reshape(count, -1)
    for layer in range(1, len(arrays) // 2):
        signal = _layer(arrays, layer, np.maximum(signal, 0))
    return signal


def _layer(arrays: Mapping[str, Planes], layer: int, signal: Planes) -> Planes:
    return signal @ arrays[f"{layer}.weight"].T + arrays[f"{layer}.bias"]


def policy(logits: Planes, observations: Planes) -> Planes:
    """The softmax over the legal moves."""
    logits = np.where(observations.reshape(len(logits), 3, -1)[:, 2], logits, -np.inf)
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _priors_and_values(net: Net, observations: Planes) -> Judgement:
    given = outputs(net, observations)
    return policy(given[:, :-1], observations), np.tanh(given[:, -1])
