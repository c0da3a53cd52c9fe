"""CodinGame's protocol. A turn is the opponent's last move, a count, and that many legal moves."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from noughts.games.catalog import get_game
from noughts.games.registry import GameName
from noughts.support.errors import NoughtsError

FIRST_MOVE_SECONDS = 1.0
NO_MOVE = "-1 -1"
# Bots may add text after the move.
_MOVE = re.compile(r"\s*([0-8])\s+([0-8])(\s|$)")


def move_line(game: GameName, move: str) -> str:
    row, column = divmod(get_game(game).actions[move], get_game(game).side)
    return f"{row} {column}"


def read_move(game: GameName, line: str) -> str | None:
    found = _MOVE.match(line)
    if found is None:
        return None
    row = int(found[1])
    column = int(found[2])
    side = get_game(game).side
    if row >= side or column >= side:
        return None
    return get_game(game).moves[side * row + column]


def turn_lines(game: GameName, last_move: str | None, offered: Sequence[str]) -> list[str]:
    last = NO_MOVE if last_move is None else move_line(game, last_move)
    return [last, str(len(offered)), *(move_line(game, move) for move in offered)]


def read_turns(game: GameName, lines: Iterator[str]) -> Iterator[tuple[str | None, list[str]]]:
    """Yields each whole turn: the opponent's move, or None to open, and the moves on offer."""

    def move(line: str) -> str:
        found = read_move(game, line)
        if found is None:
            raise NoughtsError(f"Expected a move in {game} as `row col`, but read {line[:80]!r}.")
        return found

    filled = (line.strip() for line in lines if line.strip())
    for first in filled:
        last_move = None if first.split() == NO_MOVE.split() else move(first)
        count = next(filled, None)
        if count is None:
            return
        if not re.fullmatch(r"[0-9]{1,2}", count):
            raise NoughtsError(f"Expected the number of legal moves, but read {count[:80]!r}.")
        offered = [move(line) for line in islice(filled, int(count))]
        if len(offered) == int(count):
            yield last_move, offered
