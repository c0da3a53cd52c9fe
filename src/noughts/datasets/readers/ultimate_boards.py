"""Recovers games of Ultimate from the two formats that list boards: `positions` and `replay`."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from noughts.datasets.readers import cells
from noughts.datasets.readers.contents import Contents
from noughts.datasets.readers.facts import UNFINISHED, board_facts
from noughts.datasets.readers.findings import WHOLE_FILE, Findings
from noughts.datasets.readers.layout import Layout
from noughts.datasets.readers.played import Games
from noughts.datasets.readers.refereeing import check_games, follow
from noughts.datasets.readers.table import Table
from noughts.datasets.readers.text import open_text
from noughts.games.registry import GameName
from noughts.games.ultimate.grid import GRID
from noughts.support.errors import NoughtsError

MAX_REPLAY_BYTES = 20_000_000
# Files list the grid row by row, and our moves go small board by small board.
_IN_MOVE_ORDER = np.argsort(GRID.ravel())
# The site has numbered its players both from 0 and from 1, so a bare number can mean two things.
_REPLAY_WINNERS = {"player1": [1], "player2": [2], "0": [0, 1], "1": [1, 2], "2": [2], "draw": [0]}


def positions(table: Table, layout: Layout, game: GameName | None, findings: Findings) -> Contents:
    lines, marks, winner = _read_positions(table, layout, findings)
    ones, twos = ((marks == mark).sum(axis=1, dtype=np.int8) for mark in (1, 2))
    unfair = (twos - ones < 0) | (twos - ones > 1)
    message = "no game reaches this board, given that 2 is whoever moved last"
    sound = findings.sift(lines, {message: unfair})
    lines, marks, winner = lines[sound], marks[sound], winner[sound]
    ply = (ones + twos)[sound].astype(np.int64)
    # After X's move, X is 2. XOR with 3 swaps 1 and 2.
    swap = (3 * (ply % 2)).astype(np.uint8)
    marks ^= swap[:, None] * (marks > 0)
    winner ^= swap * (winner > 0)

    before = np.roll(marks, 1, axis=0)
    before[ply == 1] = 0
    changed = marks != before
    moved = (changed.sum(axis=1, dtype=np.int8) == 1) & (
        ply == np.where(ply == 1, 0, np.roll(ply, 1)) + 1
    )
    later = np.arange(len(ply)) > 0
    moved &= later | (ply == 1)
    goes_on = moved & later & (ply == np.roll(ply, 1) + 1)
    faults = {
        "this board does not follow from the row before": later
        & ~moved
        & (ply >= np.maximum(np.roll(ply, 1), 2)),
        "the winner differs from the row before": goes_on & (winner != np.roll(winner, 1)),
    }
    kept = findings.sift(lines, faults)
    lines, ply, winner, moved = (part[kept] for part in (lines, ply, winner, moved))
    # What comes after a row that is left out starts anew, since its forced board is unknown.
    first = ~(goes_on & np.roll(kept, 1))[kept]
    moved &= ~first | (ply == 1)
    findings.note(lines[first & (ply > 1)], "a game starts here, without its earlier moves")

    game_of_row = np.cumsum(first) - 1
    games = Games(
        game or "ultimate",
        moves=changed.argmax(axis=1).astype(np.uint8)[kept][moved],
        lengths=np.bincount(game_of_row[moved], minlength=first.sum()),
        lines=lines[first],
        claimed=winner[first],
        may_stop=first[first],
        move_lines=lines[moved],
        first_marks=marks[np.flatnonzero(kept)[first]] * ~moved[first, None],
    )
    contents, sound = check_games("positions", games, findings)
    # The empty board, whose number is 0, counts only if the file has a row for it.
    boards = contents.boards if (ply == 0).any() else contents.boards[contents.boards != 0]
    return replace(contents, rows=int(sound[game_of_row].sum()), boards=boards)


def _read_positions(
    table: Table, layout: Layout, findings: Findings
) -> tuple[NDArray[np.int64], NDArray[np.uint8], NDArray[np.int64]]:
    """Gives each row's line, its 81 marks and its winner. It reads a small board at a time."""
    small_boards = np.array(layout.columns)[_IN_MOVE_ORDER].reshape(9, 9).tolist()
    fields = [(tuple(columns), cells.board_reader(cells.DIGITS)) for columns in small_boards]
    lines, values = table.read([*fields, (layout.columns[81:], cells.whole(0, 2))], findings)
    marks = board_facts().cells[values[:, :9].astype(np.int16)].reshape(-1, 81)
    return lines, marks.view(np.uint8), values[:, 9].astype(np.int64)


def replay(path: Path, game: GameName | None, findings: Findings) -> Contents:
    winner, fields = _load_replay(path)
    moves, marks = list[int](), np.zeros(81, dtype=np.int64)
    for number, field in enumerate(fields, start=1):
        now = field[_IN_MOVE_ORDER] & 3
        changed = np.flatnonzero(now != marks)
        if len(changed) > 1 or (marks[changed] | (now[changed] != 1 + len(moves) % 2)).any():
            raise NoughtsError(f"{path}: state {number} is not one move on from the one before.")
        moves, marks = moves + changed.tolist(), now

    meanings = _REPLAY_WINNERS.get(winner, [])
    if not meanings and winner != "none":
        findings.note(WHOLE_FILE, f"its winner, {winner[:20]!r}, is unknown: the board decides")
    length, line, claimed, may_stop = np.array([[len(moves)], [WHOLE_FILE], [UNFINISHED], [True]])
    games = Games(
        game or "ultimate", np.array(moves, np.uint8), length, line, claimed, may_stop > 0
    )
    # A winner that could mean two things counts only if the board has ended in neither way.
    if len(meanings) == 1 or (meanings and follow(games).winner[0] not in (UNFINISHED, *meanings)):
        claimed[0] = meanings[0]
    return check_games("replay", games, findings)[0]


def _load_replay(path: Path) -> tuple[str, list[NDArray[np.int64]]]:
    try:
        with open_text(path, MAX_REPLAY_BYTES) as file:
            whole = json.load(file)
    except json.JSONDecodeError as error:
        seen = f"{path}, line {error.lineno}: not valid JSON. {error.msg}."
        raise NoughtsError(f"{seen} A replay is one JSON object. Save other data as CSV.") from None
    except (RecursionError, ValueError):
        raise NoughtsError(f"{path} is nested too deeply, or its numbers are too long.") from None
    try:
        match = whole["matchData"]
        fields = [state["field"] for state in match["states"]]
        listed = [f.replace(",", " ").split() if isinstance(f, str) else f for f in fields]
        winner = str(match.get("winner")).lower()
        return winner, [np.array(f, dtype=np.int64).reshape(81) for f in listed]
    except (KeyError, TypeError, ValueError, OverflowError):
        raise NoughtsError(
            f"{path} is JSON, but no replay. That has `matchData`, with `states` that each have "
            "a `field` of 81 integers."
        ) from None
