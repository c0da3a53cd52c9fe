"""An NNUE: one hidden layer with SCReLU, in 16-bit integers, that values every move at once.

Source: Nasu, "Efficiently Updatable Neural-Network-based Evaluation Functions" (2018).

The accumulator is a sum of weight rows, one for each input that is on. A table adds those up in
advance for every key, so a position costs 13 rows, of which siblings share eight. Whole numbers
also give the same result on every processor.
"""

import functools
import math
import threading
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, field_validator

from noughts.games.bits import ALL
from noughts.games.game import Game
from noughts.games.registry import rule_sets
from noughts.games.state import Moves, play
from noughts.games.ultimate.state import MOVES, State, taking_cells, threatened
from noughts.runtime.kernels import inline, kernel, subroutine
from noughts.runtime.settings import Settings, validate
from noughts.runtime.structs import Structs, aligned_zeros, allocate
from noughts.search.evaluator import Evaluator, Layout, Net, Ratings
from noughts.search.nnue import features, vectors
from noughts.search.nnue.features import EXITS, MY_GOALS, TURN, YOUR_GOALS, Keys, board_key

Integers = NDArray[np.int16]

# With more units, the output's sum could overflow 32 bits.
MAX_HIDDEN = 256
# What 1.0 is in the accumulator, and in the output weights.
HIDDEN_ONE, OUTPUT_ONE = 255, 128
# A line of the processor's cache, which is a whole number of vectors.
LINE_UNITS = 2 * vectors.LANES
_ONE_TABLE_AT_A_TIME = threading.Lock()


class Shape(Settings):
    hidden: int = Field(ge=1, le=MAX_HIDDEN)
    inputs: tuple[NonNegativeInt, ...] = Field(default_factory=features.input_counts)
    """How many of each part's inputs the net has weights for. The others count as zero."""

    @field_validator("inputs")
    @classmethod
    def _known_inputs(cls, inputs: tuple[int, ...]) -> tuple[int, ...]:
        if any(held > known for held, known in zip(inputs, features.input_counts(), strict=True)):
            raise ValueError("it has inputs that this Noughts does not know")
        return inputs

    def layout(self) -> Layout:
        return {
            "value_rows": (np.int16, (sum(self.inputs), self.hidden)),
            "value_bias": (np.int16, (self.hidden,)),
            "value_heads": (np.int16, (features.HEADS, self.hidden)),
            "value_head_bias": (np.float32, (features.HEADS,)),
        }

    def rows_by_part(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        """Splits `value_rows`, and fills in zeros for the inputs that it lacks."""
        parts = zip(
            np.split(rows, np.cumsum(self.inputs)[:-1]), features.input_counts(), strict=True
        )
        return [np.pad(part, ((0, size - len(part)), (0, 0))) for part, size in parts]


class Nnue(Evaluator):
    """A self-play net in place of playouts."""

    guide: Literal["value"]

    def can_play(self, game: str) -> bool:
        return game in rule_sets("ultimate")

    @property
    def net_kind(self) -> str:
        return "value"

    def layout(self, shape: dict[str, Any]) -> Layout:
        return validate(shape, "shape", Shape).layout()

    def prepare(self, game: Game, net: Net | None) -> "ValueNet":
        assert net is not None
        with _ONE_TABLE_AT_A_TIME:
            table = _table(net.arrays["value_rows"].tobytes(), Shape(**net.shape))
        return ValueNet(
            table=table,
            bias=_in_lines(net.arrays["value_bias"]),
            heads=_in_lines(net.arrays["value_heads"]),
            head_bias=net.arrays["value_head_bias"],
            rest=_in_lines(net.arrays["value_bias"]),
            rest_keys=np.zeros(8, dtype=np.uint32),
            child=allocate(State, 1),
            child_keys=np.zeros((MOVES, features.PARTS), dtype=np.uint32),
            child_forced=np.zeros(MOVES, dtype=np.uint8),
        )


class ValueNet(NamedTuple):
    table: Integers
    """(keys, hidden): the sum of the rows of each key's inputs."""
    bias: Integers
    heads: Integers
    """(10, hidden): the output weights, which differ with the forced board."""
    head_bias: NDArray[np.float32]
    rest: Integers
    """Room for the bias plus the rows of the small boards that a move leaves alone."""
    rest_keys: Keys
    child: Structs[State]
    child_keys: Keys
    """(moves, parts)"""
    child_forced: Moves

    def rate_moves(self, state: State, ratings: Ratings, count: int) -> tuple[int, bool]:
        _move_values(self, state, ratings.moves, count, ratings.estimates)
        return count, True


@functools.lru_cache(maxsize=2)
def _table(weights: bytes, shape: Shape) -> Integers:
    """It takes up to 53 MB, so all the searches of one net share it."""
    parts = shape.rows_by_part(np.frombuffer(weights, dtype=np.int16).reshape(-1, shape.hidden))
    table = _zero_lines((features.KEYS, shape.hidden))
    for first, inputs, rows in zip(features.FIRST_KEY, features.part_inputs(), parts, strict=True):
        _add_rows(inputs, rows, table[first:])
    return table


@kernel
def _add_rows(inputs: NDArray[np.bool_], rows: Integers, table: Integers) -> None:
    for key in range(len(inputs)):
        for row in range(len(rows)):
            if inputs[key, row]:
                for unit in range(rows.shape[1]):
                    table[key, unit] += rows[row, unit]


def _zero_lines(shape: tuple[int, ...]) -> Integers:
    """Each row is padded to fill whole cache lines, so that no vector is short or straddles two."""
    return aligned_zeros((*shape[:-1], math.ceil(shape[-1] / LINE_UNITS) * LINE_UNITS), np.int16)


def _in_lines(array: Integers) -> Integers:
    copy = _zero_lines(array.shape)
    copy[..., : array.shape[-1]] = array
    return copy


@subroutine
def _move_values(
    net: ValueNet, state: State, moves: Moves, found: int, values: NDArray[np.float32]
) -> None:
    """What each move is worth to the mover: minus what the net says of the position after it."""
    _find_keys(net, state, moves, found)
    for index in range(found):
        board = moves[index] // 9
        if index == 0 or board != moves[index - 1] // 9:
            _sum_rest(net, state, board)
        values[index] = -_output(net, net.child_keys[index], board, net.child_forced[index])


@inline
def _find_keys(net: ValueNet, state: State, moves: Moves, found: int) -> None:
    """For all the children first, so that their rows can be on the way from memory together."""
    me, you = state.mover, state.mover ^ 1
    mine, yours = threatened(state, me), threatened(state, you)
    for index in range(found):
        board, keys = moves[index] // 9, net.child_keys[index]
        net.child[0] = state
        child = net.child[0]
        play(child, moves[index])
        net.child_forced[index] = child.forced
        keys[board] = board_key(child, you, board)
        for unit in range(0, len(net.rest), LINE_UNITS):
            vectors.prefetch(net.table[keys[board]], unit)
        others = ALL ^ 1 << board
        features.fill_shared_keys(
            child,
            yours & others | (taking_cells(child, you, board) != 0) << board,
            mine & others | (taking_cells(child, me, board) != 0) << board,
            keys,
        )


@inline
def _sum_rest(net: ValueNet, state: State, board: int) -> None:
    for nth in range(8):
        net.rest_keys[nth] = board_key(state, state.mover ^ 1, nth + (nth >= board))
    for unit in range(0, len(net.rest), vectors.LANES):
        sums = vectors.load(net.bias, unit)
        for nth in range(8):
            sums = vectors.add(sums, vectors.load(net.table[net.rest_keys[nth]], unit))
        vectors.store(net.rest, unit, sums)


@inline
def _output(net: ValueNet, keys: Keys, board: int, forced: int) -> float:
    """SCReLU: each unit of the accumulator is clipped to 0-1 and squared. Then it is weighted."""
    products = vectors.no_products()
    for unit in range(0, len(net.rest), vectors.LANES):
        sums = vectors.load(net.rest, unit)
        for key in (keys[board], keys[MY_GOALS], keys[YOUR_GOALS], keys[TURN], keys[EXITS]):
            sums = vectors.add(sums, vectors.load(net.table[key], unit))
        active = vectors.clip(sums, HIDDEN_ONE)
        weighted = vectors.multiply(active, vectors.load(net.heads[forced], unit))
        products = vectors.add(products, vectors.products(weighted, active))
    lead = vectors.total(products) * (1 / (HIDDEN_ONE**2 * OUTPUT_ONE)) + net.head_bias[forced]
    return float(lead / math.sqrt(1 + lead * lead))
