"""Says whose move a labelled board shows, where the file has no column for it."""

from typing import Literal

import numpy as np

from noughts.datasets.readers.cells import Marks
from noughts.datasets.readers.facts import board_facts
from noughts.datasets.readers.findings import WHOLE_FILE, Findings
from noughts.datasets.readers.options import ReadOptions, spelled
from noughts.games.tictactoe.rules import O, X
from noughts.games.tree import Flags, Ints
from noughts.support.errors import NoughtsError

_SAY_WHO = "--mover counts, 1 or -1, or `mover:` in an entry, says who moves"


def whose_move(
    codes: Ints, moves: Flags, marks: Marks, options: ReadOptions, findings: Findings
) -> tuple[Ints, bool]:
    """Gives the mark to move in each row, and whether any board may be labelled for that mark."""
    lead = board_facts().lead[codes]
    # Of all boards, 54% have counts that differ by two or more. A slip in a few rows is not that.
    is_classic = bool((np.abs(lead) > 1).sum() > max(len(codes) / 5, 10))
    mover = options.mover or (1 if is_classic else _likely(codes, moves, marks, findings))
    if mover == "counts":
        findings.reading.append("the players take turns, and X moves first")
        return np.where(lead == 0, X, O), False
    findings.reading.append(f"{marks.x if mover == 1 else marks.o!r} is always to move")
    is_often_ahead = bool((mover * lead > 0).sum() > len(codes) / 10)
    any_board = is_classic or (options.mover is not None and is_often_ahead)
    return np.full(len(codes), X if mover == 1 else O), any_board


def _likely(
    codes: Ints, moves: Flags, marks: Marks, findings: Findings
) -> Literal["counts", 1, -1]:
    """Chooses by the counts of marks, and checks that choice against how good the moves are."""
    known = board_facts()
    lead = known.lead[codes]
    row, move = np.nonzero(moves)

    def tally(rows: Flags, mover: int) -> tuple[int, float]:
        """Counts the labels that are optimal for that mover alone, and gives its optimal share."""
        boards, labels = codes[row[rows[row]]], move[rows[row]]
        for_mover = known.is_optimal(boards, np.full(len(boards), mover), labels)
        for_other = known.is_optimal(boards, np.full(len(boards), X + O - mover), labels)
        return int((for_mover & ~for_other).sum()), for_mover.sum() / max(len(boards), 1)

    level_for_x, _ = tally(lead == 0, X)
    level_for_o, share_for_o = tally(lead == 0, O)
    is_o_on_level_boards = level_for_o > 2 * level_for_x + 2
    if (lead == -1).sum() > (lead == 1).sum():
        if is_o_on_level_boards and share_for_o > 0.9:
            swapped = spelled("marks", f"{marks.o},{marks.x},{marks.empty}")
            raise NoughtsError(
                f"{findings.file}: its moves are good only if {marks.o!r} moves first. "
                f"If so, add {swapped}. If {marks.x!r} is always to move, add --mover 1."
            )
        reason = f"{marks.x} is taken to be the mover, since {marks.o} has more marks"
        findings.note(WHOLE_FILE, f"{reason}. {_SAY_WHO}")
        return 1

    ahead_for_x, share_for_x = tally(lead == 1, X)
    ahead_for_o, _ = tally(lead == 1, O)
    if ahead_for_x > 2 * ahead_for_o + 2 and share_for_x > 0.9:
        raise NoughtsError(
            f"{findings.file}: where {marks.x!r} is a mark ahead it is O's turn, yet the moves are "
            f"good for {marks.x!r}. If that mark is always to move, add {spelled('mover', 1)}. "
            "If the players take turns, add --mover counts."
        )
    is_signed = marks.o == "-1"
    if is_signed and is_o_on_level_boards:
        reason = "-1 is taken to be the mover, since the moves are then good"
        findings.note(WHOLE_FILE, f"{reason}. {_SAY_WHO}")
        return -1
    is_x_in_doubt = is_signed and level_for_x <= 2 * level_for_o + 2 and codes[lead == 0].any()
    suits_x_ahead = ahead_for_x > 2 * ahead_for_o + 2 or (ahead_for_x > 1 and share_for_x == 1)
    if is_x_in_doubt or is_o_on_level_boards or (suits_x_ahead and ahead_for_x > ahead_for_o):
        doubt = f"{marks.x} is taken to be X, though one mark could always be to move"
        findings.note(WHOLE_FILE, f"{doubt}. {_SAY_WHO}")
    return "counts"
