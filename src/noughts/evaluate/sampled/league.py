"""A games file as a league: who has played whom, and which games of each match it has."""

import codecs
import functools
import json
import re
from collections import defaultdict
from collections.abc import Sequence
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
_TAGS = re.compile(r'#\s*\{\s*"')

SavedClock = tuple[float, float] | None
"""The milliseconds for a move and for the bank. None stands for no clock."""


@dataclass
class League:
    """The saved games of one game. It is empty if no file holds any yet."""

    game: GameName | None = None
    meetings: dict[tuple[str, str], list[GameRecord]] = field(default_factory=dict)
    """The games of each two players, whose names are in the order of their first game."""
    builds: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The hashes of what has played under each name, where the games say."""
    clocks: list[SavedClock] = field(default_factory=list)
    """Each different clock that the games are known to have had."""
    cut_line: bytes = b""
    """The file's last line, if that is only the start of a game."""

    @property
    def players(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.meetings for name in names))

    def own_clock(self) -> tuple[float | None, float | None]:
        """Return the milliseconds for a move and for the bank with which the league began."""
        clock = self.clocks[0] if self.clocks else None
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
        if _has_a_known_clock(game) and game.clock not in self.clocks:
            self.clocks.append(game.clock)

    def games_between(self, a: str, b: str) -> list[GameRecord]:
        return self.meetings.get((a, b)) or self.meetings.get((b, a), [])

    def clocks_between(self, a: str, b: str) -> list[SavedClock]:
        games = filter(_has_a_known_clock, self.games_between(a, b))
        return list(dict.fromkeys(game.clock for game in games))

    def pairs(self, a: str, b: str) -> Pairs:
        """Sort the games of two players into pairs: one opening, with A in each seat."""
        pairs: list[dict[Seat, GameRecord]] = []
        # These are the pairs that still lack a game, by all that is known of that game.
        waiting: defaultdict[object, list[dict[Seat, GameRecord]]] = defaultdict(list)
        for game in self.games_between(a, b):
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


def _has_a_known_clock(game: GameRecord) -> bool:
    """Earlier releases saved the times of a game on a clock, but not the clock."""
    return game.clock is not None or game.milliseconds is None


def clock_text(clock: SavedClock) -> str:
    if clock is None:
        return "no clock"
    per_move, bank = clock
    return f"{per_move:g} ms a move" + (f" with a bank of {bank:g}" if bank else "")


def clock_notes(clocks: Sequence[SavedClock]) -> list[str]:
    """Say so if games that are counted together had different clocks."""
    texts = [clock_text(clock) for clock in dict.fromkeys(clocks)]
    if len(texts) < 2:
        return []
    return [f"The figures mix games that had different clocks: {', '.join(texts)}."]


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


def read_league(file: Path) -> League:
    """Read a games file, and change nothing in it. One that does not exist is empty."""
    league = League()
    if not file.exists():
        return league
    if not file.is_file():
        raise NoughtsError(f"{file} is no file of games. Give a file, or a name for a new one.")

    with file.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            try:
                game = _read_line(line)
            except (ValueError, RecursionError):
                if league.game and _was_cut_short(line):
                    league.cut_line = line
                    break
                raise NoughtsError(f"{file}, line {number} {_fault_of(line)}") from None
            if game and league.game not in (None, game.game):
                raise NoughtsError(
                    f"{file}, line {number} is a game of {game.game}, among games of "
                    f"{league.game}. A league is of one game, so split the file."
                )
            if game:
                league.add(game)
    return league


def _read_line(line: bytes) -> GameRecord | None:
    """Return a line's game, or None for a blank line or a comment. Raise ValueError for others.

    This is stricter than the reader of datasets, since ratings need every game's names and result.
    """
    moves, _, comment = line.decode("utf-8-sig").partition("#")
    comment = comment.strip()
    if not moves.strip() and not comment.startswith("{"):
        return None
    tags, end = json.JSONDecoder().raw_decode(comment)
    # A user's own remark may follow the tags, but another game there would go uncounted.
    if not isinstance(tags, dict) or tags.get("result") is None or _TAGS.search(comment, end):
        raise ValueError
    return _validator().validate_python({**tags, "moves": moves.split()})


@functools.cache
def _validator() -> TypeAdapter[GameRecord]:
    return TypeAdapter(GameRecord)


def _fault_of(line: bytes) -> str:
    """Say what is wrong with a line that can't be read, and how to mend it."""
    if line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "is in UTF-16. Save the file as UTF-8."
    if len(_TAGS.findall(line.decode(errors="replace"))) > 1:
        return "has several games. Put each on a line of its own."
    return (
        "is no finished game with its players' names, as `match` and `tournament` save them. "
        "Remove the line, or give another file."
    )


def _was_cut_short(line: bytes) -> bool:
    """Return whether a line is the start of a game with no end, as a full disk leaves one."""
    # Tags that are closed were written whole, so a fault in them comes from an edit.
    is_closed = b"{" in line and line.count(b"{") <= line.count(b"}")
    return not is_closed and _START_OF_A_GAME.fullmatch(line) is not None


def remove_cut_line(league: League, file: Path) -> None:
    """Take the start of a game off the end of the league's file, if there is one."""
    if not league.cut_line:
        return
    with file.open("r+b") as output:
        output.truncate(file.stat().st_size - len(league.cut_line))
    notice(for_a_terminal(f"The last line of {file} was cut short, so its game is played again."))
