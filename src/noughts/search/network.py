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

from noughts.games.tictactoe.position import LINES
from noughts.search.batched import Batched, Judgement, Model
from noughts.search.evaluator import Layout, Net

KIND: Final = "network"
BLOCK = 3
# A block's marks, the mover's and then the opponent's, as a number in base 3.
DIGITS = np.concatenate([3 ** np.arange(9), 2 * 3 ** np.arange(9), np.zeros(9)], dtype=np.float32)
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
    return [(len(DIGITS) + facts(side).shape[1], hidden[0]), *pairwise(dense)]


@functools.cache
def blocks(side: int) -> NDArray[np.int64]:
    """(blocks, 27): where each block's squares are in a flat observation."""
    places = np.arange(3 * side**2).reshape(3, side // BLOCK, BLOCK, side // BLOCK, BLOCK)
    return places.transpose(1, 3, 0, 2, 4).reshape(-1, len(DIGITS))


@functools.cache
def facts(side: int) -> Planes:
    """For each number of a small board: who has won it, and who could with one move.

    The rules decide these, and a net that must find them out learns several times more slowly.
    """
    digits = np.arange(3**9)[:, None] // 3 ** np.arange(9) % 3
    mine, yours, free = (digits[:, LINES] == mark for mark in (1, 2, 0))
    won = [marks.all(axis=2).any(axis=1) for marks in (mine, yours)]
    threats = [((marks.sum(axis=2) == 2) & free.any(axis=2)).any(axis=1) for marks in (mine, yours)]
    columns = np.column_stack([*won, *(threats & ~np.any(won, axis=0))]).astype(np.float32)
    columns *= np.array([4, 4, 2, 2], np.float32)  # so that they stand out among the marks
    return columns if side > BLOCK else columns[:, :0]


def outputs(net: Net, observations: Planes) -> Planes:
    count, arrays, side = len(observations), net.arrays, net.shape["side"]
    squares = observations.reshape(count, -1)[:, blocks(side)].reshape(-1, len(DIGITS))
    signal = np.concatenate([squares, facts(side)[(squares @ DIGITS).astype(np.intp)]], axis=1)
    signal = _layer(arrays, 0, signal).reshape(count, -1)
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
