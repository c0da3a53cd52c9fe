"""An NNUE: one hidden layer with SCReLU, in 16-bit integers, that values every move at once.

Source: Nasu, "Efficiently Updatable Neural-Network-based Evaluation Functions" (2018).

The accumulator is a sum of weight rows, one for each input that is on. A table adds those up in
advance for every key, so a position costs 13 rows, of which siblings share eight. Whole numbers
also give the same result on every processor.
"""

import functools
import math
import threading
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, field_validator

from noughts.games.bits import COMPLETING, count, lowest, signed, single, unsigned
from noughts.games.game import Game
from noughts.games.registry import rule_sets
from noughts.games.ultimate.state import MOVES, State
from noughts.runtime import vectors
from noughts.runtime.kernels import inline, kernel
from noughts.runtime.settings import Settings, validate
from noughts.runtime.structs import Structs, aligned_zeros, allocate
from noughts.search.evaluator import Evaluator, Layout, Net, Ratings
from noughts.search.nnue import features
from noughts.search.nnue.features import (
    FIRST_KEY,
    MY_GOALS,
    YOUR_GOALS,
    Keys,
    Survey,
    forced_keys,
    survey,
)
from noughts.search.nnue.patterns import FACTS, LOST, PATTERNS, pattern

Integers = NDArray[np.int16]

# With more units, the output's sum could overflow 32 bits.
MAX_HIDDEN = 256
OUTPUTS = ("value", "volatility")
# What 1.0 is in the accumulator, and in the output weights.
HIDDEN_ONE, OUTPUT_ONE = 255, 128
_OUTPUT_SCALE = single(1 / (HIDDEN_ONE**2 * OUTPUT_ONE))
# A line of the processor's cache.
LINE_UNITS = 32
_ONE_TABLE_AT_A_TIME = threading.Lock()


class Shape(Settings):
    hidden: int = Field(ge=1, le=MAX_HIDDEN)
    inputs: tuple[NonNegativeInt, ...] = Field(default_factory=features.input_counts)
    """How many of each part's inputs the net has weights for. The others count as zero."""
    volatility: bool = False
    """Whether it also says how far off each value is likely to be."""

    @field_validator("inputs")
    @classmethod
    def _known_inputs(cls, inputs: tuple[int, ...]) -> tuple[int, ...]:
        if any(held > known for held, known in zip(inputs, features.input_counts(), strict=True)):
            raise ValueError("it has inputs that this Noughts does not know")
        return inputs

    def layout(self) -> Layout:
        layout: Layout = {
            "value_rows": (np.int16, (sum(self.inputs), self.hidden)),
            "value_bias": (np.int16, (self.hidden,)),
        }
        for output in OUTPUTS[: 1 + self.volatility]:
            layout[f"{output}_heads"] = np.int16, (features.HEADS, self.hidden)
            layout[f"{output}_head_bias"] = np.float32, (features.HEADS,)
        return layout

    def heads(self, arrays: Mapping[str, NDArray[Any]]) -> tuple[Integers, NDArray[np.float32]]:
        """(10, outputs, hidden) and (10, outputs), with zeros for an output that it lacks."""
        weights = np.zeros((features.HEADS, len(OUTPUTS), self.hidden), np.int16)
        bias = np.zeros(weights.shape[:2], np.float32)
        for nth, output in enumerate(OUTPUTS[: 1 + self.volatility]):
            weights[:, nth], bias[:, nth] = arrays[f"{output}_heads"], arrays[f"{output}_head_bias"]
        return weights, bias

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
        shape = Shape(**net.shape)
        with _ONE_TABLE_AT_A_TIME:
            table = _table(net.arrays["value_rows"].tobytes(), shape)
        heads, head_bias = shape.heads(net.arrays)
        return ValueNet(
            table=table,
            bias=_in_lines(net.arrays["value_bias"]),
            heads=_in_lines(heads),
            head_bias=head_bias,
            rest=_in_lines(net.arrays["value_bias"]),
            patterns=np.zeros(9, dtype=np.uint32),
            children=allocate(Child, MOVES),
        )


class Child:
    """The keys that differ from move to move."""

    board: Annotated[int, "u4"]
    my_goals: Annotated[int, "u4"]
    your_goals: Annotated[int, "u4"]
    turn: Annotated[int, "u4"]
    exits: Annotated[int, "u4"]
    forced: Annotated[int, "u4"]


class ValueNet(NamedTuple):
    table: Integers
    """(keys, hidden): the sum of the rows of each key's inputs."""
    bias: Integers
    heads: Integers
    """(10, outputs, hidden): the output weights, which differ with the forced board."""
    head_bias: NDArray[np.float32]
    rest: Integers
    """Room for the bias plus the rows of the small boards that a move leaves alone."""
    patterns: Keys
    children: Structs[Child]

    def rate_moves(self, state: State, ratings: Ratings, count: int) -> tuple[int, bool]:
        _move_values(self, state, ratings, count)
        return count, True


@functools.lru_cache(maxsize=2)
def _table(weights: bytes, shape: Shape) -> Integers:
    """It takes 27 MB for 128 units, so all the searches of one net share it."""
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
    return aligned_zeros(
        (*shape[:-1], math.ceil(shape[-1] / vectors.LANES) * vectors.LANES), np.int16
    )


def _in_lines(array: Integers) -> Integers:
    copy = _zero_lines(array.shape)
    copy[..., : array.shape[-1]] = array
    return copy


@inline
def _move_values(net: ValueNet, state: State, ratings: Ratings, found: int) -> None:
    """What each move is worth to the mover: minus what the net says of the position after it.

    So all that follows is from the side of the opponent, who will move there.
    """
    me = state.mover ^ 1
    seen, first = survey(state, me, net.patterns), unsigned(0)
    while first < unsigned(found):
        board = unsigned(ratings.moves[first] // 9)
        last = first + unsigned(count(state.free[board]))
        _find_keys(net, state, seen, board, first)
        _sum_rest(net, seen, board)
        for index in range(first, last):
            value, ratings.volatilities[index] = _outputs(net, net.children[index])
            ratings.estimates[index] = -value
        first = last


@inline
def _find_keys(net: ValueNet, state: State, seen: Survey, board: int, index: int) -> None:
    """For all of a board's moves first, so that their rows are on the way from memory together."""
    me, before, cells = state.mover ^ 1, net.patterns[board], signed(state.free[board])
    mine, yours, bit = state.marks[me, board], state.marks[me ^ 1, board], 1 << signed(board)
    while cells:
        cell, child = lowest(cells), net.children[index]
        net.patterns[board] = after = pattern(mine, yours | cells & -cells)
        child.board = unsigned(board * PATTERNS) + after
        for unit in range(0, len(net.rest), LINE_UNITS):
            vectors.prefetch(net.table[child.board], unit)
        now = _changed(seen, bit, after, state.won[me ^ 1])
        child.my_goals = FIRST_KEY[MY_GOALS] + now.my_goals
        child.your_goals = FIRST_KEY[YOUR_GOALS] + now.your_goals
        facts = FACTS[net.patterns[unsigned(cell)]]
        child.forced, child.turn, child.exits = forced_keys(now, cell, facts)
        cells, index = cells & cells - 1, index + unsigned(1)
    net.patterns[board] = before


@inline
def _changed(seen: Survey, bit: int, after: int, you_won: int) -> Survey:
    """After your move in the small board of that bit, which leaves it with that pattern."""
    facts = FACTS[after]
    unfinished = seen.open & ~bit | bit * facts.is_open
    return Survey(
        unfinished,
        seen.my_threats & ~bit | bit * facts.i_threaten,
        seen.your_threats & ~bit | bit * facts.you_threaten,
        seen.my_goals & unfinished,
        COMPLETING[unsigned(you_won | bit * (after == LOST))] & unfinished,
    )


@inline
def _sum_rest(net: ValueNet, seen: Survey, board: int) -> None:
    for unit in range(0, len(net.rest), vectors.LANES):
        sums = vectors.load(net.bias, unit)
        for each in range(9):
            row = net.table[unsigned(each * PATTERNS) + net.patterns[each]]
            sums = sums + vectors.load(row, unit)
        # Adding all nine and taking one off needs no branch.
        row = net.table[unsigned(board * PATTERNS) + net.patterns[board]]
        vectors.store(net.rest, unit, sums - vectors.load(row, unit))


@inline
def _outputs(net: ValueNet, child: Child) -> tuple[float, float]:
    """SCReLU: each unit of the accumulator is clipped to 0-1 and squared. Then it is weighted."""
    heads, leads, errors = net.heads[child.forced], vectors.no_products(), vectors.no_products()
    for unit in range(0, len(net.rest), vectors.LANES):
        sums = vectors.load(net.rest, unit)
        for key in (child.board, child.my_goals, child.your_goals, child.turn, child.exits):
            sums = sums + vectors.load(net.table[key], unit)
        active = vectors.clip(sums, HIDDEN_ONE)
        leads = vectors.add_squares(leads, active, vectors.load(heads[0], unit))
        errors = vectors.add_squares(errors, active, vectors.load(heads[1], unit))
    lead = single(vectors.total(leads)) * _OUTPUT_SCALE + net.head_bias[child.forced, 0]
    error = single(vectors.total(errors)) * _OUTPUT_SCALE + net.head_bias[child.forced, 1]
    one = single(1)
    return lead / np.sqrt(one + lead * lead), (error + np.sqrt(one + error * error)) ** 2
