"""Outside programs as agents: the referee's side of the contest protocols."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile, zip_longest
from pathlib import Path
from typing import Self

from noughts.agents.agent import Agent, ForfeitError, StoppedError
from noughts.agents.clock import AnswerTime, Clock, TimeControl
from noughts.agents.names import Contest, Spec
from noughts.agents.played import Fault
from noughts.agents.protocols import codingame, theaigames
from noughts.agents.protocols.contests import RULES, require_playable
from noughts.agents.questioning import question
from noughts.agents.subject import MAX_HANGS, Answer, Past, Reply
from noughts.agents.table import TableAgent
from noughts.agents.terms import Terms
from noughts.games.catalog import get_game, new_game
from noughts.games.game import SEATS, Position, Seat
from noughts.games.registry import GameName
from noughts.parallel.processes import NoAnswerError, Process, ProcessError
from noughts.parallel.threads import default_workers, ordered_map
from noughts.support.errors import NoughtsError

# A grade is of a program's moves and not of its speed, so a busy machine must not look like a hang.
GRADING_MARGIN_MILLISECONDS = 2000

_ADVICE_TO_FLUSH = (
    "It was waiting for more input, so its answer was never sent. End each move with a newline, "
    "and flush the output: `flush=True` in Python, `fflush(stdout)` in C, `std::endl` in C++"
)


class IgnoredListError(ForfeitError):
    """A `codingame` program answered with a legal move, but not the one on offer."""


@dataclass(eq=False, repr=False)
class Program(Agent):
    """An outside program, which is started with a command and speaks a contest's protocol."""

    contest: Contest
    command: Sequence[str]
    terms: Terms = field(default_factory=Terms)
    _process: Process | None = field(default=None, init=False)
    _log: Path | None = field(default=None, init=False)
    _answer_times: list[AnswerTime] = field(default_factory=list, init=False)

    def __getstate__(self) -> dict[str, object]:
        """A pickle holds no process, so once unpickled it starts the program again."""
        return vars(replace(self))

    def under(self, terms: Terms) -> Self:
        return replace(self, terms=terms)

    @property
    def time_control(self) -> TimeControl:
        return RULES[self.contest].control

    def take_answer_times(self) -> list[AnswerTime]:
        times = self._answer_times
        self._answer_times = []
        return times

    def keep_standard_error(self, log: Path) -> None:
        self._log = log

    def standard_error(self) -> str:
        return self._process.standard_error() if self._process else ""

    def close(self) -> None:
        if self._process:
            self._process.close()

    def _ask(self, lines: Sequence[str], seconds: float) -> str:
        """The program starts at its first turn, so that it never loads on its opponent's time."""
        is_first = self._process is None
        # An answer that comes after `seconds` is late, but it is still played if it comes within
        # the margin, since a busy machine can hold up any program.
        free = self.terms.start_up / 1000 if is_first else 0.0
        patience = seconds + free + self.terms.margin / 1000
        allowed = max(seconds, codingame.FIRST_MOVE_SECONDS) if is_first else seconds
        try:
            self._process = self._process or Process(self.command, log=self._log)
            answer = self._process.ask(lines, patience)
        except NoAnswerError as error:
            if is_first and self._process and self._process.was_waiting_for_input():
                raise StoppedError(f"{error}. {_ADVICE_TO_FLUSH}") from None
            raise StoppedError(str(error)) from None
        except ProcessError as error:
            raise ForfeitError(str(error)) from None
        taken = self._process.seconds_to_answer
        self._answer_times.append(AnswerTime(taken, allowed, is_first, free))
        return answer


class CodinGameProgram(Program):
    """The protocol can't set a position, so a move is forced on it by offering no other."""

    _heard: tuple[str, ...] = ()
    """The moves that the program knows of, which end with its own last."""
    _line: tuple[str, ...] = ()
    """The moves to the position that it will be asked about."""

    def follow(self, moves: Sequence[str], clock: Clock | None) -> None:
        self._line = tuple(moves)
        if not self._can_go_on_to(self._line):
            # It can't take a move back or change seats, so a new process starts from the beginning.
            self.close()
        for ply in _movers_earlier_plies(moves):
            if ply >= len(self._heard):
                self._force(self._line[:ply], moves[ply], clock)

    def choose(self, position: Position, clock: Clock | None) -> str:
        self.follow(self._line_to(position), clock)
        return self._offer(self._line, position.legal, clock)

    def close(self) -> None:
        super().close()
        self._process = None
        self._heard = ()

    def takes_openings(self, clock: Clock | None) -> bool:
        """Tries to force a few moves on it, in each seat."""
        moves: list[str] = []
        while len(moves) < 5:
            legal = new_game(self.game, moves=moves).legal
            moves.append(legal[len(legal) // 3])
        for line in (moves[:4], moves):
            with closing(self.fresh(0)) as player:
                try:
                    player.follow(line, clock)
                except ForfeitError as error:
                    # Any other fault will show again in the games, where it is recorded.
                    return not isinstance(error, IgnoredListError)
        return True

    def table(self, seats: Sequence[Seat] = SEATS) -> TableAgent:
        """A program that ignores the moves on offer is asked only where its own games lead."""
        margin = max(self.terms.margin, GRADING_MARGIN_MILLISECONDS)
        program = self.under(self.terms.model_copy(update={"margin": margin}))
        can_be_forced = program.takes_openings(None)
        table = question(get_game(self.game), _Replayed(program), seats, survey=can_be_forced)
        return replace(table, name=self.name)

    def recall(self, moves: Sequence[str], clock: Clock | None) -> None:
        """It chooses its earlier moves freely, as in a game, and is forced only if it strays."""
        if not self._heard:
            for ply in _movers_earlier_plies(moves):
                before = tuple(moves[:ply])
                legal = new_game(self.game, moves=before).legal
                if self._offer(before, legal, clock) != moves[ply]:
                    break
        self.follow(moves, clock)

    def _can_go_on_to(self, line: tuple[str, ...]) -> bool:
        """Says whether the line continues the program's game, and ends at a turn of its own."""
        done = len(self._heard)
        if done == 0:
            return True
        return line[:done] == self._heard and (len(line) - done) % 2 == 1

    def _line_to(self, position: Position) -> tuple[str, ...]:
        """Finds moves that lead to a position, by way of the game so far if it can."""
        if new_game(self.game, moves=self._line) == position:
            return self._line
        for known in (self._heard, ()):
            before = new_game(self.game, moves=known)
            for move in before.legal:
                if before.play(move) == position:
                    return (*known, move)
        return _any_line(position)

    def _force(self, before: tuple[str, ...], move: str, clock: Clock | None) -> None:
        answer = self._offer(before, [move], clock)
        if answer == move:
            return
        instead = f"{answer!r}, when only {move!r} was offered"
        if answer in new_game(self.game, moves=before).legal:
            raise IgnoredListError(f"ignored the moves on offer: it played {instead}")
        raise ForfeitError(f"played the illegal move {instead}")

    def _offer(self, before: tuple[str, ...], moves: list[str], clock: Clock | None) -> str:
        left = (clock or self.time_control.start()).left
        seconds = left if self._process else max(left, codingame.FIRST_MOVE_SECONDS)
        last_move = before[-1] if before else None
        answer = self._ask(codingame.turn_lines(self.game, last_move, moves), seconds)
        move = _understood(codingame.read_move(self.game, answer), answer)
        self._heard = (*before, move)
        return move


@dataclass
class _Replayed:
    """A program as a `Subject`. It can't be copied, so each question replays the game so far."""

    program: CodinGameProgram
    hangs: int = 0

    @property
    def has_time(self) -> bool:
        return self.hangs < MAX_HANGS

    @property
    def share_of_time_used(self) -> float:
        """A program has a limit for each move, and none for all of them."""
        return 0.0

    def ask(
        self, past: Past, position: Position, times: int, *, isolate: bool
    ) -> tuple[Reply, Past]:
        line = tuple(map(str, past))
        before = new_game(position.game, moves=line)
        line += tuple(move for move in before.legal if before.play(move) == position)
        reply = self._reply(position, line)
        return reply, (*line, *reply.answers[0].chances)

    def ask_each(self, positions: Sequence[Position]) -> Generator[Reply, None, None]:
        with closing(ordered_map(self._reply, positions, default_workers())) as replies:
            yield from takewhile(lambda _: self.has_time, replies)

    def _reply(self, position: Position, line: tuple[str, ...] | None = None) -> Reply:
        """Asks a fresh process, which is forced into the position if no line is given."""
        began = time.monotonic()
        with closing(self.program.fresh(0)) as player:
            try:
                if line is None:
                    player.follow(_any_line(position), None)
                else:
                    player.recall(line, None)
                answer = Answer({player.legal_choice(position, None): 1.0})
            except ForfeitError as error:
                hung = isinstance(error, StoppedError)
                if hung:
                    self.hangs += 1
                answer = Answer({}, fault=Fault(position.board, f"it {error}", hung=hung))
        return Reply([answer], [1], time.monotonic() - began)


def _movers_earlier_plies(moves: Sequence[str]) -> range:
    """Numbers the moves that were made by the player who is to move after them all."""
    return range(len(moves) % 2, len(moves), 2)


def _any_line(position: Position) -> tuple[str, ...]:
    """Finds moves that lead to a position, if its marks can simply be taken in turn."""
    game = get_game(position.game)
    crosses = [game.moves[cell] for cell, mark in enumerate(position.board) if mark == "x"]
    noughts = [game.moves[cell] for cell, mark in enumerate(position.board) if mark == "o"]
    line = tuple(move for turn in zip_longest(crosses, noughts) for move in turn if move)
    with suppress(NoughtsError):
        if new_game(position.game, moves=line) == position:
            return line
    raise NoughtsError("A codingame program can't be set up on a board. Give the moves instead.")


class TheAIGamesProgram(Program):
    """The protocol sends the whole position on every turn, so no moves need be replayed."""

    def choose(self, position: Position, clock: Clock | None) -> str:
        dialect = theaigames.DIALECTS[self.contest]
        clock = clock or self.time_control.start()
        lines = [] if self._process else theaigames.settings_lines(dialect, position, clock)
        answer = self._ask(lines + theaigames.turn_lines(dialect, position, clock), clock.left)
        return _understood(theaigames.read_move(answer), answer)


def _understood(move: str | None, answer: str) -> str:
    if move is None:
        fault = f"answered {answer[:80]!r}, which is no legal move"
        if any(char.isalpha() for char in answer):
            fault += ". Print any other text to standard error"
        raise ForfeitError(fault)
    return move


def load(spec: Spec, game: GameName) -> Program:
    assert spec.contest is not None
    require_playable(spec.contest, game)
    program = CodinGameProgram if spec.contest == "codingame" else TheAIGamesProgram
    return program(spec.contest, spec.words(), game=game)
