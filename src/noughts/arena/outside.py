"""Outside programs as players: the referee's side of the contest protocols."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from noughts.arena.process import Process
from noughts.arena.referee import Entrant
from noughts.core.clock import Clock
from noughts.core.games import Position
from noughts.core.players import ForfeitError, Player
from noughts.formats import codingame, theaigames
from noughts.formats.contests import Contest


@dataclass(frozen=True)
class Allowances:
    """Seconds that an outside program gets on top of its clock."""

    start_up: float
    """Once, for its first answer."""
    margin: float
    """For every answer, since pipes and schedulers take time that the program can't see."""


class IgnoredListError(ForfeitError):
    """A `codingame` program answered with a sound move, but not the one on offer."""


class _Program(Player):
    def __init__(self, command: Sequence[str], allowances: Allowances, seed: int) -> None:
        self._command, self._allowances = command, allowances
        self._process: Process | None = None

    def time_allowed_for_free(self) -> float:
        return self._allowances.start_up if self._process is None else 0.0

    def standard_error(self) -> str:
        return self._process.standard_error() if self._process else ""

    def close(self) -> None:
        if self._process:
            self._process.close()

    def _ask(self, lines: Sequence[str], seconds: float) -> str:
        """The program starts at its first turn, so that it never loads on its opponent's time."""
        seconds += self.time_allowed_for_free() + self._allowances.margin
        self._process = self._process or Process(self._command)
        return self._process.ask(lines, seconds)


class CodinGameProgram(_Program):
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

    def _offer(self, position: Position, moves: list[str], clock: Clock | None) -> str:
        assert clock is not None
        seconds = clock.left if self._process else max(clock.left, codingame.FIRST_MOVE_SECONDS)
        answer = self._ask(codingame.turn_lines(position.game, self._last_move, moves), seconds)
        return _understood(codingame.read_move(position.game, answer), answer)


class TheAIGamesProgram(_Program):
    def __init__(
        self, contest: Contest, command: Sequence[str], allowances: Allowances, seed: int
    ) -> None:
        super().__init__(command, allowances, seed)
        self._dialect = theaigames.DIALECTS[contest]

    def choose(self, position: Position, clock: Clock | None) -> str:
        assert clock is not None
        lines = [] if self._process else theaigames.settings_lines(self._dialect, position, clock)
        lines += theaigames.turn_lines(self._dialect, position, clock)
        answer = self._ask(lines, clock.left)
        return _understood(theaigames.read_move(answer), answer)


def _understood(move: str | None, answer: str) -> str:
    if move is None:
        raise ForfeitError(f"answered {answer[:80]!r}, which is no legal move")
    return move


def outside_entrant(
    name: str, contest: Contest, words: list[str], allowances: Allowances
) -> Entrant:
    if contest == "codingame":
        return Entrant(name, functools.partial(CodinGameProgram, words, allowances))
    return Entrant(name, functools.partial(TheAIGamesProgram, contest, words, allowances))


def ignores_the_list(entrant: Entrant, start: Position, clock: Clock) -> bool:
    """Tries to force a few moves on a `codingame` program, in each seat."""
    for seat in ("x", "o"):
        player, position = entrant.new_player(0), start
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
            return isinstance(error, IgnoredListError)
        finally:
            player.close()
    return False
