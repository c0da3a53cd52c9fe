"""Many games in one compiled call, against an opponent that is a table or plays at random."""

import secrets
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from noughts.envs.games import OWN, THEIRS, Bytes, Games, Planes, observe_one
from noughts.envs.spaces import Setup
from noughts.games.bits import signed, unsigned
from noughts.games.game import Position, play_all
from noughts.games.state import (
    DRAW,
    ONGOING,
    GameState,
    Moves,
    mark_legal,
    play,
    random_move,
    square_count,
    value_for,
)
from noughts.games.tree import Flags, Floats, Ints
from noughts.kernels.compiling import inline, kernel
from noughts.kernels.rng import below, uniform
from noughts.kernels.structs import Structs, allocate
from noughts.support.seeds import derive

# The learner's seat is 0 for X, 1 for O, or one of these: drawn for each game, or self-play.
EITHER_SEAT = 2
BOTH_SEATS = 3


class Rules(NamedTuple):
    start: Structs[GameState]
    actions: Moves
    """The action of each of the kernels' moves."""
    moves: Moves
    """The kernels' move for each action."""
    children: Ints
    """A solved game's tree. It has no rows in any other game, whose opponent plays at random."""
    opponent: Floats
    """(decisions, actions): cumulative move probabilities."""
    seat: int
    opening_plies: int


class Boards(NamedTuple):
    """Each array but the last has a row for each game."""

    states: Structs[GameState]
    rngs: NDArray[np.uint64]
    rows: Ints
    """Its position in the tree."""
    plies: Moves
    history: Moves
    """The actions that have been played, of which there are `plies`."""
    seats: Moves
    """The learner's: 0 for X and 1 for O."""
    marks: Bytes
    masks: Bytes
    legal: Moves
    """Room for a list of moves."""


class Outcome(NamedTuple):
    seen: Planes
    rewards: Floats
    ended: Flags


class CompiledGames(Games):
    def __init__(self, setup: Setup, count: int, table: Floats | None) -> None:
        """`table` has the opponent's probabilities. Without one, it plays at random."""
        super().__init__(setup, count)
        self._game = game = setup.game
        squares = len(game.moves)
        actions = np.array([game.actions[move] for move in game.state_class.moves], np.uint8)
        self._rules = Rules(
            start=game.start.state,
            actions=actions,
            moves=actions.argsort().astype(np.uint8),
            children=np.zeros((0, squares), np.int64) if table is None else game.tree.children,
            opponent=np.zeros((0, squares)) if table is None else table.cumsum(axis=1),
            seat=("x", "o", "random").index(setup.seat) if setup.opponent else BOTH_SEATS,
            opening_plies=int(setup.opening_plies),
        )
        unseeded = np.frombuffer(secrets.token_bytes(8 * count), np.uint64)
        self._boards = Boards(
            states=allocate(game.state_class, count),
            rngs=unseeded.reshape(count, 1).copy(),
            rows=np.zeros(count, np.int64),
            plies=np.zeros(count, np.uint8),
            history=np.zeros((count, squares), np.uint8),
            seats=np.zeros(count, np.uint8),
            marks=self.marks,
            masks=self.masks,
            legal=np.zeros(squares, np.uint8),
        )

    @property
    def states(self) -> Structs[GameState]:
        """The state of each game, for a search to start from."""
        return self._boards.states

    def seed(self, game: int, seed: int) -> None:
        # Without the hash, games whose seeds are neighbours would start with related numbers.
        self._boards.rngs[game] = derive(seed, "game")

    def begin(self, chosen: Flags, seen: Planes) -> None:
        kernel(_begin, self._game.state_class)(self._rules, self._boards, chosen, seen)

    def play(self, chosen: Flags, actions: Ints, seen: Planes) -> tuple[Floats, Flags]:
        rewards = np.zeros(len(chosen))
        ended = np.zeros(len(chosen), np.bool_)
        step = kernel(_step, self._game.state_class)
        step(self._rules, self._boards, chosen, actions, Outcome(seen, rewards, ended))
        return rewards, ended

    def position(self, game: int) -> Position:
        actions = self._boards.history[game, : self._boards.plies[game]]
        return play_all(self._game.start, [self._game.moves[action] for action in actions])


def _begin(rules: Rules, boards: Boards, chosen: Flags, seen: Planes) -> None:
    for game in range(len(chosen)):
        if chosen[game]:
            # An opening that ends the game is drawn again.
            boards.states[game].result = DRAW
            while boards.states[game].result != ONGOING:
                _open(rules, boards, game)
            _show(rules, boards, game, seen)


def _step(rules: Rules, boards: Boards, chosen: Flags, actions: Ints, outcome: Outcome) -> None:
    for game in range(len(chosen)):
        if chosen[game]:
            state = boards.states[game]
            _play(rules, boards, game, actions[game], OWN)
            if state.result == ONGOING and rules.seat == BOTH_SEATS:
                _change_sides(boards, game)
            elif state.result == ONGOING:
                _reply(rules, boards, game)
            _show(rules, boards, game, outcome.seen)
            outcome.ended[game] = state.result != ONGOING
            outcome.rewards[game] = value_for(state, boards.seats[game])


@inline
def _open(rules: Rules, boards: Boards, game: int) -> None:
    """Clears the board, picks the learner's seat, and plays on to the learner's first turn."""
    state, rng = boards.states[game], boards.rngs[game]
    plies = below(rng, rules.opening_plies + 1)
    boards.states[game] = rules.start[0]
    boards.rows[game] = boards.plies[game] = 0
    seat = below(rng, 2) if rules.seat == EITHER_SEAT else rules.seat
    boards.seats[game] = plies % 2 if seat == BOTH_SEATS else seat
    for plane in (OWN, THEIRS):
        for action in range(len(rules.moves)):
            boards.marks[game, plane, action] = 0
    for ply in range(plies):
        if state.result == ONGOING:
            plane = OWN if ply % 2 == boards.seats[game] else THEIRS
            _play(rules, boards, game, _random_action(rules, boards, game), plane)
    if state.result == ONGOING and state.mover != boards.seats[game]:
        _reply(rules, boards, game)


@inline
def _play(rules: Rules, boards: Boards, game: int, action: int, plane: int) -> None:
    play(boards.states[game], rules.moves[unsigned(action)])
    boards.marks[game, plane, unsigned(action)] = 1
    boards.history[game, boards.plies[game]] = action
    boards.plies[game] += 1
    if len(rules.children):
        boards.rows[game] = rules.children[boards.rows[game], action]


@inline
def _reply(rules: Rules, boards: Boards, game: int) -> None:
    """Plays the opponent's move, drawn from its table if it has one, or else at random."""
    if len(rules.opponent):
        chances = rules.opponent[boards.rows[game]]
        drawn = uniform(boards.rngs[game]) * chances[-1]
        action = 0
        while chances[action] <= drawn:
            action += 1
    else:
        action = _random_action(rules, boards, game)
    _play(rules, boards, game, action, THEIRS)


@inline
def _random_action(rules: Rules, boards: Boards, game: int) -> int:
    move = random_move(boards.states[game], boards.rngs[game], boards.legal)
    return signed(rules.actions[unsigned(move)])


@inline
def _change_sides(boards: Boards, game: int) -> None:
    boards.seats[game] ^= 1
    own, theirs = boards.marks[game, OWN], boards.marks[game, THEIRS]
    for action in range(len(own)):
        own[action], theirs[action] = theirs[action], own[action]


@inline
def _show(rules: Rules, boards: Boards, game: int, seen: Planes) -> None:
    """Writes a game's mask and observation. Done here, that overlaps with the next game's moves."""
    state, mask = boards.states[game], boards.masks[game]
    mark_legal(state, mask, rules.actions, boards.legal)
    observe_one(boards.marks, boards.masks, game, seen, square_count(state, mask))
