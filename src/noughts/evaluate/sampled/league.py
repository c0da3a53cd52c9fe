"""A games file as a league: who has played whom, and which games of each match it has."""

import functools
import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from pydantic import TypeAdapter

from noughts.evaluate.sampled.match import Pairs
from noughts.games.game import Seat
from noughts.games.record import GameRecord
from noughts.games.registry import GameName
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice
from noughts.support.text import for_a_terminal

_START_OF_A_GAME = re.compile(rb"[0-9 ]*(#( (\{.*)?)?)?")


@dataclass
class League:
    """The saved games of one game. It is empty if no file holds any yet."""

    game: GameName | None = None
    meetings: dict[tuple[str, str], list[GameRecord]] = field(default_factory=dict)
    """The games of each two players, whose names are in the order of their first game."""
    builds: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The hashes of what has played under each name, where the games say."""
    clocks: list[tuple[float, float] | None] = field(default_factory=list)
    """Each different clock that the games are known to have had. None stands for no clock."""

    @property
    def players(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.meetings for name in names))

    def latest_clock(self) -> tuple[float | None, float | None]:
        """Return the milliseconds for a move and for the bank, with which to play on."""
        clock = self.clocks[-1] if self.clocks else None
        if not clock:
            return None, None
        per_move, bank = clock
        return per_move, bank or None

    def add(self, game: GameRecord) -> None:
        self.game = game.game
        # A game against oneself rates nobody.
        if game.x == game.o:
            return
        names = (game.o, game.x) if (game.o, game.x) in self.meetings else (game.x, game.o)
        self.meetings.setdefault(names, []).append(game)
        for seat, build in (game.builds or {}).items():
            self.builds[game.x if seat == "x" else game.o].add(build)
        # Earlier releases saved the times of a game on a clock, but not the clock.
        clock_is_known = game.clock is not None or game.milliseconds is None
        if clock_is_known and game.clock not in self.clocks:
            self.clocks.append(game.clock)

    def pairs(self, a: str, b: str) -> Pairs:
        """Sort the games of two players into pairs: one opening, with A in each seat."""
        pairs: list[dict[Seat, GameRecord]] = []
        # These are the pairs that still lack a game, by all that is known of that game.
        waiting: defaultdict[object, list[dict[Seat, GameRecord]]] = defaultdict(list)
        for game in self.meetings.get((a, b)) or self.meetings.get((b, a), []):
            seat: Seat = "x" if game.x == a else "o"
            other_seat = "o" if seat == "x" else "x"
            opening = game.moves[: game.opening_plies or 0]
            if partners := waiting[opening, seat]:
                # Openings can repeat, and then the pair's number tells which game is whose.
                same_number = [one for one in partners if _number(one) in (game.pair, None)]
                if same_number:
                    partners.remove(same_number[0])
                    same_number[0][seat] = game
                    continue
            pairs.append({seat: game})
            waiting[opening, other_seat].append(pairs[-1])
        return _numbered(pairs)


def _number(pair: dict[Seat, GameRecord]) -> int | None:
    """Return the number of the pair's first game."""
    return next(iter(pair.values())).pair


def _numbered(pairs: list[dict[Seat, GameRecord]]) -> Pairs:
    """Give each pair its own number, or a free one if it has none or if files were joined."""
    numbered: dict[int, dict[Seat, GameRecord]] = {}
    others = []
    for pair in pairs:
        number = _number(pair)
        if number is None or number in numbered:
            others.append(pair)
        else:
            numbered[number] = pair
    free_numbers = (number for number in count(1) if number not in numbered)
    for pair in others:
        numbered[next(free_numbers)] = pair
    return dict(sorted(numbered.items()))


def open_league(file: Path) -> League:
    """Read a games file, and leave it ready to be added to. One that does not exist is empty."""
    league = League()
    if not file.exists():
        return league
    if not file.is_file():
        raise NoughtsError(f"{file} is no file of games. Give a file, or a name for a new one.")

    line = b"\n"
    with file.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            try:
                game = _read_line(line)
            except (ValueError, RecursionError):
                if league.game and _was_cut_short(line):
                    _remove_last_line(file, line)
                    return league
                raise NoughtsError(
                    f"{file}, line {number} is no finished game with its players' names, as "
                    "`match` and `tournament` save them. Remove the line, or give another file."
                ) from None
            if game and league.game not in (None, game.game):
                raise NoughtsError(
                    f"{file}, line {number} is a game of {game.game}, among games of "
                    f"{league.game}. A league is of one game, so split the file."
                )
            if game:
                league.add(game)
    if not line.endswith(b"\n"):
        with file.open("ab") as output:
            output.write(b"\n")
    return league


def _read_line(line: bytes) -> GameRecord | None:
    """Return a line's game, or None for a blank line or a comment. Raise ValueError for others.

    This is stricter than the reader of datasets, since ratings need every game's names and result.
    """
    moves, _, comment = line.decode("utf-8-sig").partition("#")
    comment = comment.strip()
    if not moves.strip() and not comment.startswith("{"):
        return None
    # A user's own remark may follow the tags.
    tags, _ = json.JSONDecoder().raw_decode(comment)
    if not isinstance(tags, dict) or tags.get("result") is None:
        raise ValueError
    return _validator().validate_python({**tags, "moves": moves.split()})


@functools.cache
def _validator() -> TypeAdapter[GameRecord]:
    return TypeAdapter(GameRecord)


def _was_cut_short(line: bytes) -> bool:
    """Return whether a line is the start of a game with no end, as a full disk leaves one."""
    return _START_OF_A_GAME.fullmatch(line) is not None


def _remove_last_line(file: Path, line: bytes) -> None:
    with file.open("r+b") as output:
        output.truncate(file.stat().st_size - len(line))
    notice(for_a_terminal(f"The last line of {file} was cut short, so its game is played again."))
