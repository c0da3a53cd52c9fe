"""The one loop in which agents play a game. Matches, datasets and tuning all use it."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from noughts.agents.agent import Agent
from noughts.agents.clock import AnswerTime, TimeControl
from noughts.games.catalog import new_game
from noughts.games.game import SEATS, Outcome, Position, Seat
from noughts.games.registry import GameName
from noughts.parallel.threads import checkpoint


class Turn(NamedTuple):
    """A move after the opening, and the position in which it was made."""

    position: Position
    move: str
    was_imposed: bool


class Referee:
    """Runs one game from an opening. It checks every move, and keeps the clocks."""

    def __init__(
        self, game: GameName, opening: Sequence[str] = (), control: TimeControl | None = None
    ) -> None:
        self.position = new_game(game, moves=opening)
        self.moves = list(opening)
        self.turns: list[Turn] = []
        self.milliseconds: dict[Seat, list[float]] = {seat: [] for seat in SEATS}
        self.late: dict[Seat, list[int]] = {}
        """The plies, from 1, at which each seat took longer than its clock allowed."""
        self._control = control
        self._clocks = {seat: control.start() if control else None for seat in SEATS}

    def play(
        self, players: Mapping[Seat, Agent], impose: Callable[[Position], str | None] | None = None
    ) -> Outcome:
        """Play the game to its end, and return the result.

        `impose` may return a move, which is then made without asking the player. A player's
        `ForfeitError` is passed on, and `position` then shows whose turn it was.
        """
        while self.position.result is None:
            checkpoint()
            imposed = impose(self.position) if impose else None
            move = imposed or self._ask(players[self.position.mover])
            self.turns.append(Turn(self.position, move, was_imposed=imposed is not None))
            self.moves.append(move)
            self.position = self.position.play(move)
        return self.position.result

    def _ask(self, player: Agent) -> str:
        """Get the player's move, and charge the time that it took to its clock."""
        seat = self.position.mover
        clock = self._clocks[seat]
        player.follow(self.moves, clock)
        # Forcing an opening on a program is no part of the game, but its start is.
        started_late = any(
            answer.is_first and answer.is_late for answer in player.take_answer_times()
        )

        asked_at = time.perf_counter()
        move = player.legal_choice(self.position, clock)
        seconds = time.perf_counter() - asked_at

        if not (self._control and clock):
            return move
        own_times = player.take_answer_times()
        answer = own_times[-1] if own_times else AnswerTime(seconds, clock.left + player.grace)
        if answer.is_late or started_late:
            self.late.setdefault(seat, []).append(len(self.moves) + 1)
        # A move that includes a program's start says nothing of how long it thinks.
        if not answer.is_first:
            self.milliseconds[seat].append(round(answer.seconds * 1000, 1))
        self._clocks[seat] = self._control.after(clock, answer.charged)
        return move
