"""Says whose move a labelled board shows, where the file has no column for it."""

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
    mover: str | int | None = options.mover or (1 if is_classic else None)
    # If most rows can't be read, the few that can are no evidence of who moves.
    if mover is None and len(codes) >= findings.problem_count:
        mover = _likely(codes, moves, marks, findings)
    if not isinstance(mover, int):
        findings.reading.append("the players take turns, and X moves first")
        return np.where(lead == 0, X, O), False
    findings.reading.append(f"{marks.x if mover == 1 else marks.o!r} is always to move")
    is_often_ahead = bool((mover * lead > 0).sum() > len(codes) / 10)
    any_board = is_classic or (options.mover is not None and is_often_ahead)
    return np.full(len(codes), X if mover == 1 else O), any_board


def _likely(codes: Ints, moves: Flags, marks: Marks, findings: Findings) -> int | None:
    """Gives 1 or -1 if that mark is always to move, by the counts and by how good the moves are."""
    lead, is_signed = board_facts().lead[codes], marks.o == "-1"
    on_level, level_rate = _favoured(codes[lead == 0], moves[lead == 0])
    when_ahead, ahead_rate = _favoured(codes[lead == 1], moves[lead == 1])
    if (lead == -1).sum() > (lead == 1).sum():
        if on_level == O and level_rate > 0.9:
            swapped = spelled("marks", f"{marks.o},{marks.x},{marks.empty}")
            raise NoughtsError(
                f"{findings.file}: its moves are good only if {marks.o!r} moves first. "
                f"If so, add {swapped}. If {marks.x!r} is always to move, add --mover 1."
            )
        reason = f"{marks.x} is taken to be the mover, since {marks.o} has more marks"
        findings.note(WHOLE_FILE, f"{reason}. {_SAY_WHO}")
        return 1
    if when_ahead == X and ahead_rate > 0.9:
        raise NoughtsError(
            f"{findings.file}: where {marks.x!r} is a mark ahead it is O's turn, yet the moves are "
            f"good for {marks.x!r}. If that mark is always to move, add {spelled('mover', 1)}. "
            "If the players take turns, add --mover counts."
        )
    if is_signed and on_level == O:
        findings.note(WHOLE_FILE, f"-1 is taken to be the mover, as its moves are good. {_SAY_WHO}")
        return -1
    if on_level == O or when_ahead == X or (is_signed and not on_level and codes[lead == 0].any()):
        doubt = f"{marks.x} is taken to be X, though one mark could always be to move"
        findings.note(WHOLE_FILE, f"{doubt}. {_SAY_WHO}")
    return None


def _favoured(codes: Ints, moves: Flags) -> tuple[int | None, float]:
    """Gives the player whom the moves clearly suit, if either, and the share optimal for them."""
    row, move = np.nonzero(moves)
    for_x, for_o = (board_facts().is_optimal(codes[row], np.array(who), move) for who in (X, O))
    for player, own, other in ((X, for_x, for_o), (O, for_o, for_x)):
        if (own & ~other).sum() > 2 * (other & ~own).sum() + 2:
            return player, float(own.mean())
    return None, 0
