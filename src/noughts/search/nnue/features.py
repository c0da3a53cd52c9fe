"""What the value net sees: 885 inputs that are on or off, from the mover's side.

A position falls into 13 parts, and each part has so few states that all of them can be numbered.
That number is its key. The search works with keys alone, so an input costs it nothing.

    9 small boards   the marks, the cells that would take it, and how far each side is from that
    2 goals          the small boards that would win each side the game
    the turn         the forced board, how it stands, and who threatens to win the game
    the exits        where the forced board's free cells would send the opponent

`_parts` declares the inputs and their order, for training, the search and the C++ submission alike.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.games.bits import COMPLETING, cells_of, signed, unsigned
from noughts.games.ultimate.grid import CELL_IMAGES, FORCED_IMAGES
from noughts.games.ultimate.state import ANYWHERE, State
from noughts.kernels.compiling import inline, kernel
from noughts.kernels.structs import Structs
from noughts.search.nnue.patterns import (
    DISTANCES,
    FACTS,
    FULL,
    PATTERNS,
    STANDINGS,
    Blocks,
    Facts,
    pattern,
    pattern_inputs,
)

Keys = NDArray[np.uint32]

HEADS = 10  # the net has output weights for each forced board, and for a free move
PARTS = 13
MY_GOALS, YOUR_GOALS, TURN, EXITS = range(9, PARTS)
# The turn is the forced board, its standing, and whether each side could win at once.
TURN_SHAPE = (HEADS, STANDINGS, 2, 2)
# The exits are the forced board, three counts of its free cells, and how safely it can be taken.
EXIT_COUNTS, TAKING_LEVELS = 4, 3
EXITS_SHAPE = (HEADS, EXIT_COUNTS, EXIT_COUNTS, EXIT_COUNTS, TAKING_LEVELS)
_STATES = [*[PATTERNS] * 9, 512, 512, math.prod(TURN_SHAPE), math.prod(EXITS_SHAPE)]
FIRST_KEY = np.cumsum([0, *_STATES[:-1]])
KEYS = sum(_STATES)
# This counts a mask's cells, and stops at three.
UP_TO_THREE = np.minimum(np.bitwise_count(np.arange(512)), EXIT_COUNTS - 1)
# This is where each nine-bit mask ends up under each symmetry.
MASK_IMAGES = ((1 << CELL_IMAGES) @ cells_of(np.arange(512)).T).astype(np.uint16)


class Survey(NamedTuple):
    """Masks of small boards, from one side. A threat is a board that a side can take."""

    open: int
    my_threats: int
    your_threats: int
    my_goals: int
    your_goals: int


@inline
def survey(state: State, me: int, patterns: Keys) -> Survey:
    """Survey a position from one side, and fill in each small board's pattern."""
    mine = yours = 0
    for board in range(9):
        patterns[board] = pattern(state.marks[me, board], state.marks[me ^ 1, board])
        mine |= signed(FACTS[patterns[board]].i_threaten) << board
        yours |= signed(FACTS[patterns[board]].you_threaten) << board
    my_goals, your_goals = (COMPLETING[state.won[me]], COMPLETING[state.won[me ^ 1]])
    unfinished = signed(state.open)
    return Survey(unfinished, mine, yours, my_goals & unfinished, your_goals & unfinished)


@inline
def forced_keys(seen: Survey, sent_to: int, facts: Facts) -> tuple[int, int, int]:
    """Return the forced board, the turn's key and the exits' key, for a mover sent to a board.

    It has no branches, which the processor would often mispredict.
    """
    is_open, free = signed(facts.is_open), signed(facts.free)
    # This is `sent_to` if that board is open, and otherwise ANYWHERE.
    forced = ANYWHERE + is_open * (sent_to - ANYWHERE)
    # For a closed board, `is_open - 1` has every bit set, and so makes every board playable.
    playable = (1 << sent_to) | (is_open - 1)
    i_can_win = (seen.my_goals & seen.my_threats & playable) != 0
    you_can_win = (seen.your_goals & seen.your_threats) != 0
    # A key is an index into an array of TURN_SHAPE or EXITS_SHAPE, built up one axis at a time.
    turn = forced * STANDINGS + facts.standing
    turn = turn * 2 + i_can_win
    turn = turn * 2 + you_can_win

    # A cell's number is that of the board it sends to, so masks of cells and of boards can mix.
    # A confining cell gives no free move, and a safe one gives no board to take either.
    confining = free & seen.open
    safe = confining & ~seen.your_threats
    exits = forced * EXIT_COUNTS + UP_TO_THREE[unsigned(confining)]
    exits = exits * EXIT_COUNTS + UP_TO_THREE[unsigned(safe)]
    exits = exits * EXIT_COUNTS + UP_TO_THREE[unsigned(confining & ~seen.my_threats)]
    # Taking a board with the cell of its own number gives a free move, so that cell is left out.
    takes = facts.takes & ~(1 << sent_to)
    exits = exits * TAKING_LEVELS + ((takes & confining) != 0) + ((takes & safe) != 0)
    return forced, FIRST_KEY[TURN] + turn, FIRST_KEY[EXITS] + exits


@kernel
def fill_keys(
    states: Structs[State], symmetries: NDArray[np.int64], image: Structs[State], keys: Keys
) -> None:
    """Fill in a row of keys for each state under its symmetry, to train on."""
    for row in range(len(states)):
        state, own = image[row], keys[row]
        _transform(states[row], symmetries[row], state)
        seen = survey(state, state.mover, own)
        facts = FACTS[FULL if state.forced == ANYWHERE else signed(own[state.forced])]
        _, own[TURN], own[EXITS] = forced_keys(seen, signed(state.forced), facts)
        own[MY_GOALS], own[YOUR_GOALS] = seen.my_goals, seen.your_goals
        for part in range(TURN):
            own[part] += FIRST_KEY[part]


@inline
def _transform(state: State, symmetry: int, image: State) -> None:
    masks, boards = MASK_IMAGES[symmetry], FORCED_IMAGES[symmetry]
    for side in range(2):
        image.won[side] = masks[state.won[side]]
        for board in range(9):
            image.marks[side, boards[board]] = masks[state.marks[side, board]]
    for board in range(9):
        image.free[boards[board]] = masks[state.free[board]]
    image.open = masks[state.open]
    image.forced = boards[state.forced]
    image.mover = state.mover
    image.result = state.result
    image.count_rules = state.count_rules


def _parts() -> list[Blocks]:
    goals = cells_of(np.arange(512))
    boards = [pattern_inputs()] * 9
    return [*boards, {"my_goals": goals}, {"your_goals": goals}, _turn_inputs(), _exit_inputs()]


@functools.cache
def part_inputs() -> list[NDArray[np.bool_]]:
    """Return, for each part, the inputs that each of its states switches on."""
    return [np.hstack(list(blocks.values())) for blocks in _parts()]


def input_counts() -> tuple[int, ...]:
    return tuple(inputs.shape[1] for inputs in part_inputs())


def first_inputs() -> dict[str, int]:
    """Return the number of each block's first input. Of the small boards, it is the first one's."""
    firsts: dict[str, int] = {}
    count = 0
    for blocks in _parts():
        for name, block in blocks.items():
            firsts.setdefault(name, count)
            count += block.shape[1]
    return firsts


def _turn_inputs() -> Blocks:
    forced, standing, i_win, you_win = np.indices(TURN_SHAPE).reshape(len(TURN_SHAPE), -1)
    my_distance, your_distance = np.divmod(standing, DISTANCES)
    where = _one_hot(forced, 9)
    return {
        "forced": where,
        "forced_to_take": where & (my_distance == 0)[:, None],
        "free_move": (forced == ANYWHERE)[:, None],
        "i_can_win": (i_win == 1)[:, None],
        "you_can_win": (you_win == 1)[:, None],
        "my_distance": _for_each_board(forced, my_distance, DISTANCES),
        "your_distance": _for_each_board(forced, your_distance, DISTANCES),
    }


def _exit_inputs() -> Blocks:
    states = np.indices(EXITS_SHAPE).reshape(len(EXITS_SHAPE), -1)
    forced, confining, safe, unthreatened, taking = states
    return {
        "confining_exits": _for_each_board(forced, confining, EXIT_COUNTS),
        "safe_exits": _for_each_board(forced, safe, EXIT_COUNTS),
        "unthreatened_exits": _for_each_board(forced, unthreatened, EXIT_COUNTS),
        "taking_exits": _for_each_board(forced, taking, TAKING_LEVELS),
    }


def _for_each_board(forced: NDArray[Any], fact: NDArray[Any], size: int) -> NDArray[np.bool_]:
    """Return an input for each board and each value of a fact. A free move switches on none."""
    return _one_hot(forced * size + fact, 9 * size)


def _one_hot(numbers: NDArray[Any], size: int) -> NDArray[np.bool_]:
    return np.asarray(numbers[:, None] == np.arange(size))
