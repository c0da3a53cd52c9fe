"""Move probabilities at every position: the form that any agent of a solved game can take."""

import functools
import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from noughts.agents.agent import Agent, ForfeitError, View
from noughts.agents.clock import Clock
from noughts.agents.played import START, UNPLAYED, Fault, Played, Turn, from_arrays, to_arrays
from noughts.agents.store import Stored
from noughts.games.catalog import get_game
from noughts.games.game import SEATS, Position, Seat
from noughts.games.registry import GameName
from noughts.games.tree import Flags, Floats
from noughts.support.errors import NoughtsError

# Scores closer than this are tied. Otherwise rounding would decide between equal moves.
TOLERANCE = 1e-9
ONLY_ITS_OWN_GAMES = "ignores the moves on offer, so it can be asked only where its own play leads."
CHANCE = "It draws random numbers, or its answers vary."
MEMORY = "Its answer to a position depends on what it was asked before."


@dataclass(eq=False, repr=False)
class TableAgent(Agent):
    probabilities: Floats
    """(decisions, actions), zero on illegal moves, and in the rows where the agent fails."""
    values: Floats | None = None
    """(decisions, actions): Q, from the mover's side, if it has that."""
    predictions: Floats | None = None
    """(decisions, actions): a classifier's scores, before masking."""

    # The rest is for an agent that had to be asked. See `questioning.py`.
    caveat: str | None = None
    """A sentence that says why it is not exact, if it is not."""
    fault: str | None = None
    """What it did in the first position where it fails, and how far it got."""
    faults: list[Fault] = field(default_factory=list)
    played: Played | None = None
    """Its games, where the table may not tell them. They then count in its place."""
    seats: tuple[Seat, ...] = SEATS
    rated: Flags | None = None
    """(decisions,): where its own play leads, if it can be asked nowhere else."""
    unasked: Flags | None = None
    """(decisions,): the positions that were left out because it hung."""
    _state: int = field(default=START, init=False)

    @property
    def exact(self) -> bool:
        return self.caveat is None

    @property
    def graded(self) -> Flags:
        """(decisions,): the positions that its rates are taken over."""
        tree = get_game(self.game).tree
        in_its_seats = np.isin(tree.ply % 2, [SEATS.index(seat) for seat in self.seats])
        return in_its_seats if self.rated is None else in_its_seats & self.rated

    @functools.cached_property
    def _rng(self) -> random.Random:
        return random.Random(self.seed)

    def turn(self, state: int, row: int) -> Turn:
        """What it does in a position, with its memory in that state."""
        if self.played and (state, row) in self.played:
            return self.played[state, row]
        probabilities = self.probabilities[row].tolist()
        return Turn(probabilities, [UNPLAYED] * len(probabilities))

    def choose(self, position: Position, clock: Clock | None) -> str:
        turn = self._turn_at(position)
        (action,) = self._rng.choices(range(len(turn.probabilities)), turn.probabilities)
        self._state = turn.next_states[action]
        return get_game(self.game).moves[action]

    def recall(self, moves: Sequence[str], clock: Clock | None) -> None:
        game = get_game(self.game)
        row = 0
        self._state = START
        for ply, move in enumerate(moves):
            was_its_own_move = ply % 2 == len(moves) % 2
            if was_its_own_move:
                self._state = self.turn(self._state, row).next_states[game.actions[move]]
            row = int(game.tree.children[row, game.actions[move]])

    def view(self, position: Position, clock: Clock | None) -> View:
        game = get_game(self.game)
        row = game.tree.rows[position.board]
        probabilities = self._turn_at(position).probabilities
        figures = {name.removesuffix("s"): table[row] for name, table in self.opinions.items()}
        figures = {"probability": np.array(probabilities)} | figures
        moves: dict[str, dict[str, float | None]] = {move: {} for move in position.legal}
        for (key, numbers), move in product(figures.items(), moves):
            # Adding 0.0 turns -0.0 into 0.0.
            moves[move][key] = float(numbers[game.actions[move]]) + 0.0
        return View(game.moves[np.argmax(probabilities)], moves)

    def _turn_at(self, position: Position) -> Turn:
        tree = get_game(self.game).tree
        row = tree.rows[position.board]
        # A caller may use one agent for game after game.
        is_first_turn = tree.ply[row] < 2
        turn = self.turn(START if is_first_turn else self._state, row)
        if not any(turn.probabilities):
            reason = self.fault or ONLY_ITS_OWN_GAMES
            raise ForfeitError(f"has no move on the board {position.board}. It {reason}")
        return turn

    @property
    def opinions(self) -> dict[str, Floats]:
        """What it thinks of each move, if it thinks in numbers."""
        tables = {"values": self.values, "predictions": self.predictions}
        return {name: table for name, table in tables.items() if table is not None}

    def table(self, seats: Sequence[Seat] = SEATS) -> "TableAgent":
        kept = tuple(seat for seat in self.seats if seat in seats)
        return self if kept == self.seats else replace(self, seats=kept)

    def complete(self) -> Floats:
        """Its probabilities, for work that needs one answer for every position."""
        if self.fault or self.rated is not None:
            raise NoughtsError(f"{self.name} {self.fault or ONLY_ITS_OWN_GAMES}")
        if self.caveat == MEMORY:
            self._require_games_that_the_table_tells()
        return self.probabilities

    def _require_games_that_the_table_tells(self) -> None:
        for (_, row), turn in (self.played or {}).items():
            if not np.allclose(turn.probabilities, self.probabilities[row]):
                board = get_game(self.game).tree.positions[row].board
                raise NoughtsError(
                    f"No table can stand for {self.name}: its move on the board {board} depends "
                    "on how the game got there."
                )

    def stored(self) -> Stored:
        arrays = {"probabilities": self.probabilities} | self.opinions
        details: dict[str, object] = {"exact": self.exact, "fault": self.fault}
        if self.caveat or self.doubts:
            details |= {"caveat": self.caveat, "doubts": self.doubts}
        if self.played:
            arrays |= to_arrays(self.played)
        return Stored("table", self.game, details, arrays)


def from_stored(stored: Stored, game: GameName) -> TableAgent:
    details = stored.details
    arrays = stored.arrays
    legal = get_game(game).tree.legal
    table = TableAgent(
        arrays["probabilities"],
        arrays.get("values"),
        arrays.get("predictions"),
        caveat=None if details["exact"] else details.get("caveat", CHANCE),
        fault=details["fault"],
        doubts=tuple(details.get("doubts", ())),
        played=from_arrays(arrays),
        game=game,
    )
    for (_, row), turn in (table.played or {}).items():
        if not 0 <= row < len(legal) or (np.array(turn.probabilities) * ~legal[row]).any():
            raise NoughtsError("its games have moves that are not legal.")
    if table.probabilities.shape == legal.shape and not table.probabilities[~legal].any():
        totals = table.probabilities.sum(axis=1)
        if table.fault:
            # The rows in which it fails are all 0.
            totals = totals[totals > 0]
        if np.allclose(totals, 1):
            return table
    raise NoughtsError("its rows are not the probabilities of each position's legal moves.")


def by_asking(agent: Agent, seats: Sequence[Seat]) -> TableAgent:
    """The table of an agent that neither draws lots nor remembers."""
    game = get_game(agent.game)
    player = agent.fresh(agent.seed)
    with agent.blamed():
        moves = [player.legal_choice(position, None) for position in game.tree.open_positions]
    probabilities = np.eye(len(game.moves))[[game.actions[move] for move in moves]]
    return TableAgent(probabilities, game=agent.game, name=agent.name, seats=tuple(seats))


def best_moves(scores: Floats, allowed: Flags, tolerance: float = TOLERANCE) -> Flags:
    """The allowed moves that tie for the top score."""
    if not np.isfinite(scores[allowed]).all():
        raise NoughtsError(
            "training diverged: the scores hold NaN or infinity. "
            "Lower the learning rate or the rewards."
        )
    masked = np.where(allowed, scores, -np.inf)
    return np.asarray(masked >= masked.max(axis=1, keepdims=True) - tolerance)


def lowest(moves: Flags) -> Floats:
    """Always plays the lowest of the given moves."""
    return np.asarray(np.eye(moves.shape[1])[moves.argmax(axis=1)])


def evenly(moves: Flags) -> Floats:
    """Plays each of the given moves equally often."""
    return np.asarray(moves / moves.sum(axis=1, keepdims=True))


def in_proportion(weights: Floats) -> Floats:
    """Scales each row to add up to 1. One that already does, or is all 0, is kept as it is."""
    totals = weights.sum(axis=1, keepdims=True)
    is_kept = (np.abs(totals - 1) < 1e-12) | (totals == 0)
    return np.asarray(weights / np.where(is_kept, 1, totals))


def greedy(game: GameName, values: Floats) -> TableAgent:
    """Plays the legal move with the highest value, and the lowest action of those that tie."""
    return TableAgent(lowest(best_moves(values, get_game(game).tree.legal)), values, game=game)


def from_predictions(game: GameName, predictions: Floats) -> TableAgent:
    """Plays the legal move that a classifier rates highest."""
    moves = lowest(best_moves(predictions, get_game(game).tree.legal, 0.0))
    return TableAgent(moves, predictions=predictions, game=game)
