"""The protocol of TheAIGames, and of Riddles.io, which spells it differently.

The whole position is sent on every turn. Moves are written column first.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from noughts.agents.clock import Clock
from noughts.agents.names import Contest
from noughts.agents.protocols.contests import RULES
from noughts.games.game import SEATS, Position
from noughts.games.registry import GameName
from noughts.games.ultimate.grid import GRID, MOVE_OF_TEXT
from noughts.games.ultimate.position import Ultimate
from noughts.games.ultimate.state import ANYWHERE, MOVES
from noughts.support.errors import NoughtsError

PLAYABLE = "-1"
_MOVE = re.compile(r"place_move\s+([0-8])\s+([0-8])(\s|$)")


@dataclass(frozen=True)
class Dialect:
    marks: tuple[str, str, str]
    """How it writes nobody, the first player and the second."""
    counts_moves: bool
    contest: Contest = "theaigames"


DIALECTS: dict[Contest, Dialect] = {
    "theaigames": Dialect(("0", "1", "2"), counts_moves=True),
    "riddles": Dialect((".", "0", "1"), counts_moves=False, contest="riddles"),
}


def move_line(move: str | None) -> str:
    if move is None:
        return "no_moves"
    return f"place_move {move[1]} {move[0]}"


def read_move(line: str) -> str | None:
    found = _MOVE.match(line)
    if found is None:
        return None
    column, row = found.group(1, 2)
    return row + column


def settings_lines(dialect: Dialect, position: Position, clock: Clock) -> list[str]:
    """Writes what the player to move is told before its first turn."""
    ids = dialect.marks[1:]
    own = ids[SEATS.index(position.mover)]
    return [
        f"settings timebank {clock.left * 1000:.0f}",
        f"settings time_per_move {clock.per_move * 1000:.0f}",
        f"settings player_names player{ids[0]},player{ids[1]}",
        f"settings your_bot player{own}",
        f"settings your_botid {own}",
    ]


def turn_lines(dialect: Dialect, position: Position, clock: Clock) -> list[str]:
    assert isinstance(position, Ultimate)
    playable = {_small_board_of(move) for move in position.legal}
    field = [dialect.marks[mark] for mark in position.marks[GRID.ravel()]]
    macroboard = [
        PLAYABLE if board in playable else dialect.marks[owner]
        for board, owner in enumerate(position.owners)
    ]
    lines = [f"update game round {position.ply // 2 + 1}"]
    if dialect.counts_moves:
        lines.append(f"update game move {position.ply + 1}")
    lines.append(f"update game field {','.join(field)}")
    lines.append(f"update game macroboard {','.join(macroboard)}")
    lines.append(f"action move {clock.left * 1000:.0f}")
    return lines


def read_turns(
    dialect: Dialect, game: GameName, lines: Iterator[str]
) -> Iterator[tuple[Ultimate, list[str], Clock]]:
    """Yields, for each `action move`, the position, the moves on offer and the clock."""
    updates: dict[str, str] = {}
    for line in lines:
        match line.split():
            case ["settings", key, *value] | ["update", "game", key, *value]:
                updates[key] = "".join(value)
            case ["action", "move", *bank]:
                per_move = RULES[dialect.contest].control.per_move
                if "time_per_move" in updates:
                    per_move = _seconds(updates["time_per_move"])
                macroboard = _values(updates, "macroboard", 9, (*dialect.marks, PLAYABLE))
                playable = [board for board in range(9) if macroboard[board] == PLAYABLE]
                position = _position(dialect, game, updates, playable)
                offered = [move for move in position.legal if _small_board_of(move) in playable]
                yield position, offered, Clock(_seconds("".join(bank)), per_move)


def _position(
    dialect: Dialect, game: GameName, updates: dict[str, str], playable: list[int]
) -> Ultimate:
    marks = np.zeros(MOVES, dtype=np.uint8)
    field = _values(updates, "field", 81, dialect.marks)
    marks[GRID.ravel()] = [dialect.marks.index(cell) for cell in field]

    # It is our turn, so if the count of marks says otherwise, the second id went first.
    _nobody, first_id, second_id = dialect.marks
    waiting_id = second_id if np.count_nonzero(marks) % 2 == 0 else first_id
    if updates.get("your_botid") == waiting_id:
        swapped = np.array([0, 2, 1], dtype=np.uint8)
        marks = swapped[marks]
    forced = playable[0] if len(playable) == 1 else ANYWHERE
    return Ultimate.from_marks(game, marks, forced)


def _small_board_of(move: str) -> int:
    return MOVE_OF_TEXT[move] // 9


def _values(updates: dict[str, str], key: str, count: int, allowed: tuple[str, ...]) -> list[str]:
    values = updates.get(key, "").split(",")
    if len(values) != count or not set(values) <= set(allowed):
        raise NoughtsError(
            f"Before `action move`, `update game {key}` must give {count} values, each one of "
            f"{' '.join(allowed)}. Is --protocol right?"
        )
    return values


def _seconds(milliseconds: str) -> float:
    if not re.fullmatch(r"-?[0-9]{1,12}", milliseconds):
        raise NoughtsError(f"Expected a time in milliseconds, but read {milliseconds[:80]!r}.")
    return max(int(milliseconds), 0) / 1000
