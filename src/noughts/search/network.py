"""The deep learners' network, run in NumPy, so that playing needs no torch.

Its first layer is shared by the board's blocks of 3 by 3 squares, where it has several. The
others are dense. It has an output for each action, and then one for the value.
"""

import functools
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Final, Literal

import numpy as np
from numpy.typing import NDArray

from noughts.games.tictactoe.position import LINES
from noughts.search.batched import LEGAL_PLANE, Batched, Judgement, Model, Planes
from noughts.search.evaluator import Layout, Net

KIND: Final = "network"
BLOCK = 3
# These weights turn a block's planes into a number in base 3, with a digit for each square: 1 for
# the mover's mark, and 2 for the opponent's.
DIGITS = np.concatenate([3 ** np.arange(9), 2 * 3 ** np.arange(9), np.zeros(9)], dtype=np.float32)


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


def has_blocks(side: int) -> bool:
    """Return whether a board is made of several blocks. Any other is read whole."""
    return side > BLOCK and side % BLOCK == 0


def layer_sizes(side: int, hidden: list[int]) -> list[tuple[int, int]]:
    """Return how many inputs and outputs each layer has."""
    if not has_blocks(side):
        return list(pairwise([3 * side**2, *hidden, side**2 + 1]))
    dense = [hidden[0] * (side // BLOCK) ** 2, *hidden[1:], side**2 + 1]
    return [(len(DIGITS) + facts().shape[1], hidden[0]), *pairwise(dense)]


@functools.cache
def blocks(side: int) -> NDArray[np.int64]:
    """Return where each block's squares are in a flat observation, as (blocks, 27)."""
    places = np.arange(3 * side**2).reshape(3, side // BLOCK, BLOCK, side // BLOCK, BLOCK)
    return places.transpose(1, 3, 0, 2, 4).reshape(-1, len(DIGITS))


@functools.cache
def facts() -> Planes:
    """Return, for each small board's number, who has won it and who could with one move.

    The rules decide these, and a net that must find them out learns several times more slowly.
    """
    digits = np.arange(3**9)[:, None] // 3 ** np.arange(9) % 3
    # Each of these is (boards, lines, 3).
    free, mine, yours = (digits[:, LINES] == digit for digit in range(3))
    won = [marks.all(axis=2).any(axis=1) for marks in (mine, yours)]
    is_undecided = ~np.any(won, axis=0)
    threats = []
    for marks in (mine, yours):
        lacks_one = (marks.sum(axis=2) == 2) & free.any(axis=2)
        threats.append(lacks_one.any(axis=1) & is_undecided)
    columns = np.column_stack([*won, *threats]).astype(np.float32)
    # They are scaled up so that they stand out among the marks.
    columns *= np.array([4, 4, 2, 2], np.float32)
    return columns


def outputs(net: Net, observations: Planes) -> Planes:
    """Run the network, and return a row of outputs for each observation."""
    count, side = len(observations), net.shape["side"]
    signal = observations.reshape(count, -1)
    if has_blocks(side):
        squares = signal[:, blocks(side)].reshape(-1, len(DIGITS))
        numbers = (squares @ DIGITS).astype(np.intp)
        signal = np.concatenate([squares, facts()[numbers]], axis=1)
    signal = _layer(net.arrays, 0, signal).reshape(count, -1)
    # Each layer has two arrays.
    for layer in range(1, len(net.arrays) // 2):
        signal = _layer(net.arrays, layer, np.maximum(signal, 0))
    return signal


def _layer(arrays: Mapping[str, Planes], layer: int, signal: Planes) -> Planes:
    return signal @ arrays[f"{layer}.weight"].T + arrays[f"{layer}.bias"]


def policy(logits: Planes, observations: Planes) -> Planes:
    """Return the softmax over the legal moves."""
    is_legal = observations.reshape(len(logits), 3, -1)[:, LEGAL_PLANE]
    logits = np.where(is_legal, logits, -np.inf)
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _priors_and_values(net: Net, observations: Planes) -> Judgement:
    given = outputs(net, observations)
    return policy(given[:, :-1], observations), np.tanh(given[:, -1])
