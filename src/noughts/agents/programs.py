"""Outside programs as agents: the referee's side of the contest protocols."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Self

from noughts.agents.agent import Agent, ForfeitError
from noughts.agents.clock import Clock, TimeControl
from noughts.agents.names import Contest, Spec
from noughts.agents.protocols import codingame, theaigames
from noughts.agents.protocols.contests import RULES, require_playable
from noughts.agents.terms import Terms
from noughts.games.game import SEATS, Position, get_game
from noughts.games.registry import GameName
from noughts.runtime.processes import Process, ProcessError


class IgnoredListError(ForfeitError):
    """A `codingame` program answered with a sound move, but not the one on offer."""


@dataclass(eq=False, repr=False)
class Program(Agent):
    contest: Contest
    command: Sequence[str]
    terms: Terms = field(default_factory=Terms)
    _process: Process | None = field(default=None, init=False)

    def under(self, terms: Terms) -> Self:
        return replace(self, terms=terms)

    @property
    def time_control(self) -> TimeControl:
        return RULES[self.contest].control

    def time_allowed_for_free(self) -> float:
        return self.terms.start_up / 1000 if self._process is None else 0.0

    def standard_error(self) -> str:
        return self._process.standard_error() if self._process else ""

    def close(self) -> None:
        if self._process:
            self._process.close()

    def _ask(self, lines: Sequence[str], seconds: float) -> str:
        """The program starts at its first turn, so that it never loads on its opponent's time."""
        # The margin is for pipes and schedulers, whose time the program can't see.
        seconds += self.time_allowed_for_free() + self.terms.margin / 1000
        try:
            self._process = self._process or Process(self.command)
            return self._process.ask(lines, seconds)
        except ProcessError as error:
            raise ForfeitError(str(error)) from None


class CodinGameProgram(Program):
    _last_move: str | None = None

    def observe(self, move: str) -> None:
        self._last_move = move

    def choose(self, position: Position, clock: Clock | None) -> str:
        return self._offer(position, position.legal, clock)

    def obey(self, position: Position, move: str, clock: Clock | None) -> None:
        """The protocol can't set a position, so the opening move is the only one offered."""
        answer = self._offer(position, [move], clock)
        if answer != move:
            fault = IgnoredListError if answer in position.legal else ForfeitError
            raise fault(f"played the illegal move {answer!r}, when only {move!r} was offered")

    def takes_openings(self, clock: Clock) -> bool:
        """Tries to force a few moves on it, in each seat."""
        for seat in SEATS:
            position = get_game(self.game).start
            with closing(self.fresh(0)) as player:
                try:
                    for _ in range(4):
                        move = position.legal[len(position.legal) // 3]
                        if position.mover == seat:
                            player.obey(position, move, clock)
                        else:
                            player.observe(move)
                        position = position.play(move)
                except ForfeitError as error:
                    # Any other fault will show again in the games, where it is recorded.
                    return not isinstance(error, IgnoredListError)
        return True

    def _offer(self, position: Position, moves: list[str], clock: Clock | None) -> str:
        left = (clock or self.time_control.start()).left
        seconds = left if self._process else max(left, codingame.FIRST_MOVE_SECONDS)
        answer = self._ask(codingame.turn_lines(position.game, self._last_move, moves), seconds)
        return _understood(codingame.read_move(position.game, answer), answer)


class TheAIGamesProgram(Program):
    def choose(self, position: Position, clock: Clock | None) -> str:
        dialect, clock = theaigames.DIALECTS[self.contest], clock or self.time_control.start()
        lines = [] if self._process else theaigames.settings_lines(dialect, position, clock)
        answer = self._ask(lines + theaigames.turn_lines(dialect, position, clock), clock.left)
        return _understood(theaigames.read_move(answer), answer)


def _understood(move: str | None, answer: str) -> str:
    if move is None:
        raise ForfeitError(f"answered {answer[:80]!r}, which is no legal move")
    return move


def load(spec: Spec, game: GameName, **_: object) -> Program:
    assert spec.contest is not None
    require_playable(spec.contest, game)
    program = CodinGameProgram if spec.contest == "codingame" else TheAIGamesProgram
    return program(spec.contest, spec.words(), game=game)
