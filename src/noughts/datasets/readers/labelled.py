"""Checks the `labelled` format: boards, each with a move, or with a flag for every good move."""

from dataclasses import replace

import numpy as np

from noughts.datasets.readers.board_tables import OCCUPIED, UNREACHABLE, board_facts, contents_of
from noughts.datasets.readers.contents import Contents
from noughts.datasets.readers.findings import WHOLE_FILE, Findings
from noughts.datasets.readers.formats import ReadOptions
from noughts.datasets.readers.layouts import MARK
from noughts.datasets.readers.placement import Placement
from noughts.datasets.readers.sheet import Sheet
from noughts.games.tictactoe import rules
from noughts.games.tictactoe.rules import CELLS, Boards, X
from noughts.games.tree import Flags, Ints
from noughts.search.minimax import solve
from noughts.support.errors import NoughtsError

_NO_MOVES = {"score", "value", "eval", "minimax", "result", "outcome", "winner", "reward"}
_SAY_WHO = "--mover counts, 1 or -1, or `mover:` in an entry, says who moves"


def labelled(
    sheet: Sheet, placement: Placement, options: ReadOptions, findings: Findings
) -> Contents:
    known = board_facts()
    marks = sheet.values[:, :CELLS]
    moves = _moves(sheet, placement, options, findings)
    faults = {
        "its move is no cell": ~moves.any(axis=1),
        OCCUPIED: (moves & (marks != 0)).any(axis=1),
    }
    # Of all boards, 54% have counts that differ by two or more. A slip in a few rows is not that.
    is_classic = (np.abs(marks.sum(axis=1)) > 1).sum() > max(len(marks) / 5, 10)
    if is_classic and options.mover != "counts":
        codes = rules.encode(marks * (-1 if options.mover == -1 else 1) % 3)
        sound = findings.sift(sheet.lines, faults)
        movers = np.full(len(codes), X)
        real = known.reachable[codes] & ~known.finished[codes] & (known.mover[codes] == X)
        findings.note(
            sheet.lines[sound & ~real],
            "X is never to move on this board. The classic data labels all boards, so it is kept",
        )
    else:
        is_lettered = placement.layout.cells[0] is MARK
        mover = options.mover or _mover(marks, moves, is_lettered, findings)
        codes, possible = _boards(marks, mover)
        faults |= {UNREACHABLE: ~possible, "the game is over": known.finished[codes]}
        sound = findings.sift(sheet.lines, faults)
        movers = known.mover[codes]
    row, move = np.nonzero(moves & sound[:, None])
    return replace(
        contents_of("labelled", codes[row], mover=movers[row], move=move), rows=int(sound.sum())
    )


def _moves(sheet: Sheet, placement: Placement, options: ReadOptions, findings: Findings) -> Flags:
    """Return a flag for each cell of each row, which is set where the row names that move."""
    free = sheet.values[:, :CELLS] == 0
    labels = sheet.values[:, CELLS:]
    if labels.shape[1] == CELLS:
        return np.asarray(labels == 1)
    readings = [labels - first == np.arange(CELLS) for first in (0, 1)]
    misses = [int((~(moves & free).any(axis=1)).sum()) for moves in readings]
    few = max(len(labels) / 5, 3)
    first = options.first_cell
    if first is None:
        mostly_legal_only_from_1 = misses[0] > few and misses[1] <= few
        all_legal_only_from_1 = misses[0] > 0 and misses[1] == 0
        first = 1 if mostly_legal_only_from_1 or all_legal_only_from_1 else 0
    name = placement.header[placement.columns[-1]] if placement.header else ""
    if (misses[first] > few or name in _NO_MOVES) and not (options.move_column or options.format):
        raise NoughtsError(
            f"{findings.file}: column {name or placement.columns[-1] + 1} is no move. It is a free "
            f"cell in {len(labels) - misses[first]} of {len(labels)} rows. Name the move's column "
            "with --move-column, or `move_column:` in an entry."
        )
    if first and options.first_cell is None:
        findings.note(
            WHOLE_FILE, "its moves are legal only if cells count from 1, as with --first-cell 1"
        )
    return np.asarray(readings[first])


def _boards(marks: Boards, mover: object) -> tuple[Ints, Flags]:
    """Their codes, and which of them a game can reach with that player to move."""
    own = -marks if mover == -1 else marks
    codes, lead = rules.encode(own % 3), own.sum(axis=1)
    if mover == "counts":
        return codes, board_facts().reachable[codes]
    codes = np.where(lead == 0, codes, board_facts().swapped[codes])
    return codes, board_facts().reachable[codes] & (lead <= 0)


def _mover(marks: Boards, moves: Flags, is_lettered: bool, findings: Findings) -> object:
    lead = marks.sum(axis=1)
    tree = rules.game_tree()
    if (lead == -1).sum() > (lead == 1).sum():
        findings.note(
            WHOLE_FILE, f"1 is taken to be the mover, since -1 has more marks. {_SAY_WHO}"
        )
        return 1

    def optimal(mover: object) -> Flags:
        rows = board_facts().position[_boards(marks, mover)[0]].clip(0, tree.decisions - 1)
        return np.asarray(~(moves & ~solve(tree).optimal[rows]).any(axis=1) & (lead == 0))

    # "1 is X" and "-1 is always to move" both fit the counts. They differ where those are equal.
    as_x, as_other = optimal("counts"), optimal(-1)
    for_x, for_other = (as_x & ~as_other).sum(), (as_other & ~as_x).sum()
    if not is_lettered and for_other > 2 * for_x + 2:
        findings.note(
            WHOLE_FILE, f"-1 is taken to be the mover, since the moves are then good. {_SAY_WHO}"
        )
        return -1
    if not is_lettered and for_x <= 2 * for_other + 2 and marks[lead == 0].any():
        findings.note(
            WHOLE_FILE, f"1 is taken to be X, though -1 could always be to move. {_SAY_WHO}"
        )
    return "counts"
