"""An NNUE: two hidden layers with SCReLU, in 16-bit integers, that values every move at once.

Source: Nasu, "Efficiently Updatable Neural-Network-based Evaluation Functions" (2018).

The accumulator is a sum of weight rows, one for each input that is on. A table adds those up in
advance for every key, so a position costs 13 rows, of which siblings share eight. Whole numbers
also give the same result on every processor.

The second layer costs more than all the rest, and most moves are plainly bad. So only the best few
get that second look, which corrects their values.
"""

import functools
import math
import threading
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from noughts.games.bits import COMPLETING, count, lowest, signed, single, unsigned
from noughts.games.game import Game
from noughts.games.registry import rule_sets
from noughts.games.ultimate.state import ANYWHERE, MOVES, State
from noughts.kernels import vectors
from noughts.kernels.compiling import inline, kernel
from noughts.kernels.structs import Structs, aligned_zeros, allocate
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
from noughts.search.nnue.shape import (
    CORRECTION,
    DRAW,
    HIDDEN_ONE,
    OUTPUT_ONE,
    SECOND_SHIFT,
    SUMS,
    VALUE,
    VOLATILITY,
    Shape,
)
from noughts.support.settings import validate

Integers = NDArray[np.int16]

_OUTPUT_SCALE = single(1 / (HIDDEN_ONE**2 * OUTPUT_ONE))
# A line of the processor's cache.
LINE_UNITS = 32
_ONE_TABLE_AT_A_TIME = threading.Lock()


class Nnue(Evaluator):
    """A self-play net in place of playouts."""

    guide: Literal["value"]
    second_look: float = Field(default=0.1, ge=0, le=1000)
    """The second layer is run for the moves within this many volatilities of the best."""
    free_move_penalty: float = Field(default=0.0, ge=0, le=100)
    """With `puct`, a move that gives a free move gets e to this power less of the prior."""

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
        hidden = math.ceil(shape.hidden / vectors.LANES) * vectors.LANES
        weights, units = shape.filled_out(net.arrays, hidden), hidden + shape.units - shape.hidden
        with _ONE_TABLE_AT_A_TIME:
            table = _table(weights["rows"].tobytes(), hidden)
        return ValueNet(
            first=(0,) * (hidden // vectors.LANES),
            both=(0,) * (units // vectors.LANES),
            table=table,
            second=_aligned(weights["second"].reshape(SUMS, -1, 2).swapaxes(0, 1).ravel()),
            bias=_aligned(weights["bias"][:units]),
            heads=_aligned(weights["heads"][..., :units]),
            head_bias=weights["head_bias"],
            second_look=np.float32(self.second_look),
            free_move_penalty=self.free_move_penalty,
            patterns=np.zeros(9, dtype=np.uint32),
            children=allocate(Child, MOVES),
            rest=aligned_zeros((hidden,), np.int16),
            squares=aligned_zeros((hidden,), np.int16),
            units=aligned_zeros((MOVES, units), np.int16),
        )


class Child:
    """A move, and the keys that differ with it."""

    board: Annotated[int, "u4"]
    my_goals: Annotated[int, "u4"]
    your_goals: Annotated[int, "u4"]
    turn: Annotated[int, "u4"]
    exits: Annotated[int, "u4"]
    forced: Annotated[int, "u4"]
    lead: Annotated[float, "f4"]
    """Its value by the first layer, before that is squashed."""


class ValueNet(NamedTuple):
    first: tuple[int, ...]
    """As long as the first layer has vectors. The compiler knows that, and unrolls the loops."""
    both: tuple[int, ...]
    table: Integers
    """(keys, hidden): the sum of the rows of each key's inputs."""
    second: Integers
    """For each two units of the first layer, their weights in each sum."""
    bias: Integers
    heads: Integers
    """(10, outputs, units): the output weights, which differ with the forced board."""
    head_bias: NDArray[np.float32]
    second_look: np.float32
    free_move_penalty: float
    patterns: Keys
    children: Structs[Child]
    rest: Integers
    """Room for the bias plus the rows of the small boards that a move leaves alone."""
    squares: Integers
    units: Integers
    """(moves, units): room for both layers, clipped but not yet squared."""

    def rate_moves(self, state: State, ratings: Ratings, count: int) -> tuple[int, bool]:
        _move_values(self, state, ratings, count)
        return count, True


@functools.lru_cache(maxsize=2)
def _table(weights: bytes, hidden: int) -> Integers:
    """It takes 27 MB for 128 units, so all the searches of one net share it."""
    parts = Shape(hidden=hidden).rows_by_part(np.frombuffer(weights, np.int16).reshape(-1, hidden))
    table = aligned_zeros((features.KEYS, hidden), np.int16)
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


def _aligned(array: Integers) -> Integers:
    copy = aligned_zeros(array.shape, np.int16)
    copy[...] = array
    return copy


@inline
def _starts(layers: tuple[int, ...]) -> range:
    return range(0, len(layers) * vectors.LANES, vectors.LANES)


@inline
def _move_values(net: ValueNet, state: State, ratings: Ratings, found: int) -> None:
    """What each move is worth to the mover: minus what the net says of the position after it.

    So all that follows is from the side of the opponent, who will move there.
    """
    me = state.mover ^ 1
    seen, first, best = survey(state, me, net.patterns), unsigned(0), unsigned(0)
    while first < unsigned(found):
        board = unsigned(ratings.moves[first] // 9)
        last = first + unsigned(count(state.free[board]))
        _find_keys(net, state, seen, board, first)
        _sum_rest(net, seen, board)
        for index in range(first, last):
            _first_layer(net, index)
            net.children[index].lead = _output(net, index, VALUE, net.first)
            best = index if net.children[index].lead < net.children[best].lead else best
        first = last
    _finish(net, ratings, found, best)


@inline
def _finish(net: ValueNet, ratings: Ratings, found: int, best: int) -> None:
    """A move with no second look gets the best one's correction, and its share of draws."""
    shared, one = _second_look(net, best), single(1)
    error = _output(net, best, VOLATILITY, net.both)
    ratings.volatility[0] = volatility = (error + np.sqrt(one + error * error)) ** 2
    limit = net.children[best].lead + net.second_look * volatility
    for index in range(unsigned(found)):
        child = net.children[index]
        is_close = child.lead < limit and index != best
        correction, share = _second_look(net, index) if is_close else shared
        ratings.estimates[index] = value = -_squashed(child.lead + correction)
        ratings.draws[index] = (one - abs(value)) * share
        ratings.priors[index] = -net.free_move_penalty * (child.forced == ANYWHERE)


@inline
def _find_keys(net: ValueNet, state: State, seen: Survey, board: int, index: int) -> None:
    """For all of a board's moves first, so that their rows are on the way from memory together."""
    me, before, cells = state.mover ^ 1, net.patterns[board], signed(state.free[board])
    mine, yours, bit = state.marks[me, board], state.marks[me ^ 1, board], 1 << signed(board)
    while cells:
        cell, child = lowest(cells), net.children[index]
        net.patterns[board] = after = pattern(mine, yours | cells & -cells)
        child.board = unsigned(board * PATTERNS) + after
        for unit in range(0, len(net.first) * vectors.LANES, LINE_UNITS):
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
    for unit in _starts(net.first):
        sums = vectors.load(net.bias, unit)
        for each in range(9):
            row = net.table[unsigned(each * PATTERNS) + net.patterns[each]]
            sums = sums + vectors.load(row, unit)
        # Adding all nine and taking one off needs no branch.
        row = net.table[unsigned(board * PATTERNS) + net.patterns[board]]
        vectors.store(net.rest, unit, sums - vectors.load(row, unit))


@inline
def _first_layer(net: ValueNet, index: int) -> None:
    child = net.children[index]
    for unit in _starts(net.first):
        sums = vectors.load(net.rest, unit)
        for key in (child.board, child.my_goals, child.your_goals, child.turn, child.exits):
            sums = sums + vectors.load(net.table[key], unit)
        vectors.store(net.units[index], unit, vectors.clip(sums, HIDDEN_ONE))


@inline
def _second_look(net: ValueNet, index: int) -> tuple[float, float]:
    """The correction, and the share of the draws that the value leaves room for."""
    if len(net.both) == len(net.first):
        return single(0), single(0)
    _second_layer(net, index)
    share = (single(1) + _squashed(_output(net, index, DRAW, net.both))) * single(0.5)
    return _output(net, index, CORRECTION, net.both), share


@inline
def _second_layer(net: ValueNet, index: int) -> None:
    units, hidden, totals = net.units[index], len(net.first) * vectors.LANES, vectors.no_products()
    for unit in _starts(net.first):
        vectors.store(net.squares, unit, vectors.half_square(vectors.load(units, unit)))
    # Each product waits for the total before it, so two totals are twice as fast as one.
    others = totals
    for unit in range(0, hidden, 4):
        totals, others = _add_pairs(net, totals, unit), _add_pairs(net, others, unit + 2)
    totals = vectors.add_totals(totals, others)
    sums = vectors.narrowed(totals, SECOND_SHIFT) + vectors.load(net.bias, hidden)
    vectors.store(units, hidden, vectors.clip(sums, HIDDEN_ONE))


@inline
def _add_pairs(net: ValueNet, totals: Any, unit: int) -> Any:
    return vectors.add_pairs(totals, net.squares, unit, vectors.load(net.second, SUMS * unit))


@inline
def _output(net: ValueNet, index: int, output: int, layers: tuple[int, ...]) -> float:
    """SCReLU: each unit has been clipped to 0-1, and is squared. Then it is weighted."""
    forced, totals = net.children[index].forced, vectors.no_products()
    for unit in _starts(layers):
        weights = vectors.load(net.heads[forced, output], unit)
        totals = vectors.add_squares(totals, vectors.load(net.units[index], unit), weights)
    return single(single(vectors.total(totals)) * _OUTPUT_SCALE + net.head_bias[forced, output])


@inline
def _squashed(lead: float) -> float:
    return single(lead / np.sqrt(single(1) + lead * lead))
