"""Checks the formats that are a board and a few numbers: `states`, `values`, `endgame`, `table`."""

from dataclasses import replace

import numpy as np

from noughts.agents.table import TOLERANCE
from noughts.datasets.classic_files import NO_MOVE_IN_VALUES
from noughts.datasets.readers import cells
from noughts.datasets.readers.agent_table import read_chances
from noughts.datasets.readers.contents import Contents, of_boards
from noughts.datasets.readers.facts import OCCUPIED, UNFINISHED, UNREACHABLE, board_facts
from noughts.datasets.readers.findings import WHOLE_FILE, Findings
from noughts.datasets.readers.layout import X_WON, Layout
from noughts.datasets.readers.table import Field, Table
from noughts.games.tictactoe.rules import O, X
from noughts.games.tree import Flags, Ints


def states(table: Table, layout: Layout, findings: Findings) -> Contents:
    lines, codes, result = _read(table, layout, findings, cells.whole(-1, 2))
    # Here a draw is -1 and an unfinished game 0, the other way round from `BoardFacts.winner`.
    stated = np.array([0, UNFINISHED, X, O])[result + 1]
    faults = {"the result is not the board's": stated != board_facts().winner[codes]}
    sound = _sift_loose(lines, codes, faults, findings)
    return of_boards("states", lines[sound], codes[sound])


def values(table: Table, layout: Layout, findings: Findings) -> Contents:
    lines, codes, moves = _read(table, layout, findings, cells.whole(-2, 8), cells.number)
    finished = board_facts().finished[codes]
    faults = {
        "the game is over, so the move should be -2": finished & (moves != NO_MOVE_IN_VALUES),
        "the game is not over, so the move should be a cell": ~finished & (moves < 0),
        OCCUPIED: board_facts().taken(codes, moves),
    }
    sound = _sift_loose(lines, codes, faults, findings)
    return of_boards("values", lines[sound], codes[sound], moves[sound])


def endgame(table: Table, layout: Layout, findings: Findings) -> Contents:
    known = board_facts()
    label = cells.one_of(X_WON | {"1": 1, "0": 0, "-1": 0}, "positive, negative, true or false")
    lines, codes, x_won = _read(table, layout, findings, label)
    faults = {
        UNREACHABLE: ~known.reachable[codes],
        "the game is not over": ~known.finished[codes],
        "the label is not the board's": (known.winner[codes] == X) != x_won,
    }
    sound = findings.sift(lines, faults)
    return of_boards("endgame", lines[sound], codes[sound])


def likeliest_moves(table: Table, layout: Layout, findings: Findings) -> Contents:
    lines, codes, chances = read_chances(table, layout, findings)
    likeliest = chances >= chances.max(axis=1, keepdims=True, initial=0) - TOLERANCE
    if chances[~likeliest].any():
        findings.note(WHOLE_FILE, "a learner is shown only each board's likeliest moves")
    row, move = np.nonzero(likeliest)
    return replace(of_boards("table", lines[row], codes[row], move), rows=len(codes))


def _read(
    table: Table, layout: Layout, findings: Findings, *readers: cells.Reader
) -> tuple[Ints, Ints, Ints]:
    """Gives each row's line, its board and its first number. Any other is only checked."""
    fields = [Field((at,), read) for at, read in zip(layout.columns, readers, strict=True)]
    lines, numbers = table.read([Field(layout.board, cells.board(layout.marks)), *fields], findings)
    codes, first = numbers[:, :2].astype(np.int64).T
    return lines, codes, first


def _sift_loose(lines: Ints, codes: Ints, faults: dict[str, Flags], findings: Findings) -> Flags:
    sound = findings.sift(lines, {UNREACHABLE: ~board_facts().loose[codes], **faults})
    findings.note(
        lines[sound & ~board_facts().reachable[codes]],
        "play went on after a win. The classic enumeration has such boards, so they are kept",
    )
    return sound
