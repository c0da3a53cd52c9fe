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
from noughts.datasets.readers.table import Table
from noughts.games.tictactoe.rules import O, X

_READERS: dict[str, list[cells.Reader]] = {
    "states": [cells.whole(-1, 2)],
    "values": [cells.whole(-2, 8), cells.number],
    "endgame": [cells.one_of(X_WON, "positive, negative, true or false")],
}


def classic(table: Table, layout: Layout, findings: Findings) -> Contents:
    """Checks `states`, `values` or `endgame`, which have a result or a move after the board."""
    known = board_facts()
    fields = zip(((at,) for at in layout.columns), _READERS[layout.format], strict=True)
    lines, numbers = table.read([layout.board_field, *fields], findings)
    codes, label = numbers[:, :2].astype(np.int64).T
    finished, winner = known.finished[codes], known.winner[codes]
    faults = {UNREACHABLE: ~(known.reachable if layout.format == "endgame" else known.loose)[codes]}
    if layout.format == "states":
        # Here a draw is -1 and an unfinished game 0, the other way round from `BoardFacts.winner`.
        faults["the result is not the board's"] = (
            np.array([0, UNFINISHED, X, O])[label + 1] != winner
        )
    elif layout.format == "values":
        faults["the game is over, so the move should be -2"] = finished & (
            label != NO_MOVE_IN_VALUES
        )
        faults["the game is not over, so the move should be a cell"] = ~finished & (label < 0)
        faults[OCCUPIED] = known.taken(codes, label)
    else:
        faults["the game is not over"] = ~finished
        faults["the label is not the board's"] = (winner == X) != label
    sound = findings.sift(lines, faults)
    findings.note(
        lines[sound & ~known.reachable[codes]],
        "play went on after a win. The classic enumeration has such boards, so they are kept",
    )
    moves = label[sound] if layout.format == "values" else None
    return of_boards(layout.format, lines[sound], codes[sound], moves)


def likeliest_moves(table: Table, layout: Layout, findings: Findings) -> Contents:
    lines, codes, chances = read_chances(table, layout, findings)
    likeliest = chances >= chances.max(axis=1, keepdims=True, initial=0) - TOLERANCE
    if chances[~likeliest].any():
        findings.note(WHOLE_FILE, "a learner is shown only each board's likeliest moves")
    row, move = np.nonzero(likeliest)
    return replace(of_boards("table", lines[row], codes[row], move), rows=len(codes))
