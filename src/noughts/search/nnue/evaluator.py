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
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from noughts.games.bits import COMPLETING, count, lowest, signed, single, unsigned
from noughts.games.game import Game
from noughts.games.registry import rule_sets
from noughts.games.ultimate.state import ANYWHERE, MOVES, State
from noughts.kernels import vectors
from noughts.kernels.compiling import inline, kernel
from noughts.kernels.structs import Structs, aligned_copy, aligned_zeros, allocate
from noughts.search.evaluator import Evaluator, Layout, Net, Ratings
from noughts.search.nnue import features
from noughts.search.nnue.encoder import encoded_rows, encoder_layout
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
    OUTPUT_SCALE,
    SECOND_SHIFT,
    SUMS,
    VALUE,
    VOLATILITY,
    Shape,
)
from noughts.support.settings import validate

Integers = NDArray[np.int16]

# This many units fill a line of the processor's cache.
LINE_UNITS = 32
_ONE_TABLE_AT_A_TIME = threading.Lock()


class Nnue(Evaluator):
    """A self-play net in place of playouts."""

    for_mcts_alone: ClassVar = frozenset({"free_move_penalty"})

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
        with _ONE_TABLE_AT_A_TIME:
            hidden, units, weights = _in_whole_vectors(net)
            in_table = (weights[name].tobytes() for name in ("rows", *encoder_layout(hidden)))
            table = _table(hidden, *in_table)
        return ValueNet(
            first=(0,) * (hidden // vectors.LANES),
            both=(0,) * (units // vectors.LANES),
            table=table,
            second=aligned_copy(weights["second"].reshape(SUMS, -1, 2).swapaxes(0, 1).ravel()),
            bias=aligned_copy(weights["bias"][:units]),
            heads=aligned_copy(weights["heads"][..., :units]),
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
    """The position after a move, as the keys in which it differs from its siblings."""

    board: Annotated[int, "u4"]
    my_goals: Annotated[int, "u4"]
    your_goals: Annotated[int, "u4"]
    turn: Annotated[int, "u4"]
    exits: Annotated[int, "u4"]
    forced: Annotated[int, "u4"]
    raw_value: Annotated[float, "f4"]
    """Its value by the first layer, before that is squashed."""


class ValueNet(NamedTuple):
    """The net as the compiled search runs it, with its scratch room."""

    first: tuple[int, ...]
    """An item for each vector of the first layer. The compiler knows a tuple's length, and so can
    unroll the loops."""
    both: tuple[int, ...]
    """The same for both layers together."""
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


@functools.lru_cache(maxsize=8)
def _in_whole_vectors(net: Net) -> tuple[int, int, dict[str, NDArray[Any]]]:
    """Pad a net to whole vectors. Return the units of its first layer and of both, and its weights.

    Each game prepares its own search, and this would take longer than a quick game does.
    """
    shape = Shape(**net.shape)
    hidden = math.ceil(shape.hidden / vectors.LANES) * vectors.LANES
    return hidden, hidden + shape.second_units, shape.filled_out(net.arrays, hidden)


@functools.lru_cache(maxsize=2)
def _table(hidden: int, weights: bytes, *encoder: bytes) -> Integers:
    """Sum the rows of each key. That takes 27 MB for 128 units, so a net's searches share it."""
    all_rows = np.frombuffer(weights, np.int16).reshape(-1, hidden)
    parts = Shape(hidden=hidden).rows_by_part(all_rows)
    table = aligned_zeros((features.KEYS, hidden), np.int16)
    for first, inputs, rows in zip(features.FIRST_KEY, features.part_inputs(), parts, strict=True):
        _add_rows(inputs, rows, table[first:])

    sizes = (size for _, size in encoder_layout(hidden).values())
    first_layer, second_layer, boards = (
        np.ndarray(size, np.int16, part) for size, part in zip(sizes, encoder, strict=True)
    )
    if boards.any():
        for board, rows in enumerate(encoded_rows(first_layer, second_layer, boards)):
            table[board * PATTERNS :][:PATTERNS] += rows
    return table


@kernel
def _add_rows(inputs: NDArray[np.bool_], rows: Integers, table: Integers) -> None:
    for key in range(len(inputs)):
        for row in range(len(rows)):
            if inputs[key, row]:
                for unit in range(rows.shape[1]):
                    table[key, unit] += rows[row, unit]


@inline
def _starts(layers: tuple[int, ...]) -> range:
    """Return the first unit of each vector of these layers."""
    return range(0, len(layers) * vectors.LANES, vectors.LANES)


@inline
def _move_values(net: ValueNet, state: State, ratings: Ratings, found: int) -> None:
    """Rate each move by minus what the net says of the position after it.

    So in all that follows, "me" is the opponent, who will move there, and the best move is the one
    with the lowest raw value.
    """
    me = state.mover ^ 1
    seen = survey(state, me, net.patterns)
    best = unsigned(0)
    # The moves of one small board lie together, from `first` up to `last`.
    first = unsigned(0)
    while first < unsigned(found):
        board = unsigned(ratings.moves[first] // 9)
        last = first + unsigned(count(state.free[board]))
        _find_keys(net, state, seen, board, first)
        _sum_rest(net, board)
        for index in range(first, last):
            _first_layer(net, index)
            net.children[index].raw_value = _output(net, index, VALUE, net.first)
            if net.children[index].raw_value < net.children[best].raw_value:
                best = index
        first = last
    _write_ratings(net, ratings, found, best)


@inline
def _write_ratings(net: ValueNet, ratings: Ratings, found: int, best: int) -> None:
    """Correct the values. A move with no second look takes the best one's correction and draws."""
    one = single(1)
    of_best = _second_look(net, best)
    raw_volatility = _output(net, best, VOLATILITY, net.both)
    # This is exp(2 * asinh(x)), which is positive, and is 1 for a net that lacks this output.
    volatility = (raw_volatility + np.sqrt(one + raw_volatility * raw_volatility)) ** 2
    ratings.volatility[0] = volatility
    limit = net.children[best].raw_value + net.second_look * volatility
    for index in range(unsigned(found)):
        child = net.children[index]
        is_close = child.raw_value < limit and index != best
        correction, draw_share = _second_look(net, index) if is_close else of_best
        value = -_squashed(child.raw_value + correction)
        ratings.estimates[index] = value
        ratings.draws[index] = (one - abs(value)) * draw_share
        ratings.priors[index] = -net.free_move_penalty if child.forced == ANYWHERE else 0.0


@inline
def _find_keys(net: ValueNet, state: State, seen: Survey, board: int, index: int) -> None:
    """Find the keys of all of a board's moves, so that their rows come from memory together."""
    me, you = state.mover ^ 1, state.mover
    mine, yours = state.marks[me, board], state.marks[you, board]
    board_bit = 1 << signed(board)
    before = net.patterns[board]
    cells = signed(state.free[board])
    while cells:
        cell = lowest(cells)
        cell_bit = cells & -cells  # A number and its negative share only the lowest set bit.
        after = pattern(mine, yours | cell_bit)
        net.patterns[board] = after
        child = net.children[index]
        child.board = unsigned(board * PATTERNS) + after
        for unit in range(0, len(net.first) * vectors.LANES, LINE_UNITS):
            vectors.prefetch(net.table[child.board], unit)
        now = _survey_after(seen, board_bit, after, state.won[you])
        child.my_goals = FIRST_KEY[MY_GOALS] + now.my_goals
        child.your_goals = FIRST_KEY[YOUR_GOALS] + now.your_goals
        facts = FACTS[net.patterns[unsigned(cell)]]
        child.forced, child.turn, child.exits = forced_keys(now, cell, facts)
        cells &= cells - 1  # This clears the lowest set bit.
        index += unsigned(1)
    net.patterns[board] = before


@inline
def _survey_after(seen: Survey, bit: int, after: int, you_won: int) -> Survey:
    """Update a survey for your move in the small board of `bit`, whose pattern becomes `after`."""
    facts = FACTS[after]
    # Each mask has the board's bit cleared, and set again if the fact, which is 0 or 1, holds.
    unfinished = (seen.open & ~bit) | (bit * facts.is_open)
    my_threats = (seen.my_threats & ~bit) | (bit * facts.i_threaten)
    your_threats = (seen.your_threats & ~bit) | (bit * facts.you_threaten)
    your_boards = you_won | (bit if after == LOST else 0)
    your_goals = COMPLETING[unsigned(your_boards)] & unfinished
    return Survey(unfinished, my_threats, your_threats, seen.my_goals & unfinished, your_goals)


@inline
def _sum_rest(net: ValueNet, board: int) -> None:
    """Add up the bias and the rows of the other eight small boards."""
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
    """Return the value's correction, and the chance of a draw as a share of 1 - |value|."""
    has_second_layer = len(net.both) > len(net.first)
    if not has_second_layer:
        return single(0), single(0)
    _second_layer(net, index)
    share = (single(1) + _squashed(_output(net, index, DRAW, net.both))) * single(0.5)
    return _output(net, index, CORRECTION, net.both), share


@inline
def _second_layer(net: ValueNet, index: int) -> None:
    units = net.units[index]
    hidden = len(net.first) * vectors.LANES
    for unit in _starts(net.first):
        vectors.store(net.squares, unit, vectors.half_square(vectors.load(units, unit)))
    # Each product waits for the total before it, so two totals are twice as fast as one.
    totals = others = vectors.zero_totals()
    for unit in range(0, hidden, 4):
        totals = _add_pairs(net, totals, unit)
        others = _add_pairs(net, others, unit + 2)
    totals = vectors.add_totals(totals, others)
    sums = vectors.narrowed(totals, SECOND_SHIFT) + vectors.load(net.bias, hidden)
    vectors.store(units, hidden, vectors.clip(sums, HIDDEN_ONE))


@inline
def _add_pairs(net: ValueNet, totals: Any, unit: int) -> Any:
    return vectors.add_pairs(totals, net.squares, unit, vectors.load(net.second, SUMS * unit))


@inline
def _output(net: ValueNet, index: int, output: int, layers: tuple[int, ...]) -> float:
    """Return the weighted sum of the units' squares. They are clipped already, so it is SCReLU."""
    forced = net.children[index].forced
    totals = vectors.zero_totals()
    for unit in _starts(layers):
        weights = vectors.load(net.heads[forced, output], unit)
        totals = vectors.add_squares(totals, vectors.load(net.units[index], unit), weights)
    return single(single(vectors.total(totals)) * OUTPUT_SCALE + net.head_bias[forced, output])


@inline
def _squashed(raw: float) -> float:
    """Bring a number between -1 and 1, as tanh would at a higher cost."""
    return single(raw / np.sqrt(single(1) + raw * raw))
