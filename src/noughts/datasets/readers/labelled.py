"""Checks the `labelled` format: boards, each with a move, or with a flag for every good move."""

import re
from dataclasses import replace

import numpy as np

from noughts.datasets.readers import cells
from noughts.datasets.readers.contents import Contents, of_boards
from noughts.datasets.readers.facts import OCCUPIED, UNREACHABLE, board_facts
from noughts.datasets.readers.findings import WHOLE_FILE, Findings
from noughts.datasets.readers.formats import Notation
from noughts.datasets.readers.layout import OUTCOME_NAME, Layout, holds_nine
from noughts.datasets.readers.mover import whose_move
from noughts.datasets.readers.notation import NO_MOVE, move_reader, usual_notation
from noughts.datasets.readers.options import MisreadError, ReadOptions, spelled
from noughts.datasets.readers.table import Field, Table
from noughts.games.tictactoe.rules import EMPTY, PLACE_VALUES, O, X
from noughts.games.tree import Flags, Ints
from noughts.support.errors import NoughtsError

_NAME_THE_COLUMN = f"Name the move's column with {spelled('move_column')}."


def labelled(table: Table, layout: Layout, options: ReadOptions, findings: Findings) -> Contents:
    known = board_facts()
    fields = [layout.board_field, _move_field(table, layout, options, findings)]
    if options.mover_column is not None:
        marks = {"x": X, "o": O, layout.marks.x: X, layout.marks.o: O}
        mover = cells.one_of(marks | {layout.marks.empty: EMPTY}, f"a mark ({layout.marks})")
        fields.append((table.find(options.mover_column)[:1], mover))
    lines, values = table.read(fields, findings)
    codes, labels, *named_movers = values.astype(np.int64).T
    moves = known.cells[labels] == X
    has_move = labels > 0
    column = table.describe(layout.columns)
    is_legal = _is_legal(codes, labels, options)
    is_an_outcome = re.fullmatch(OUTCOME_NAME, table.names[layout.columns[0]])
    is_declared = options.move_column or options.format
    if ((~is_legal).sum() > _few(len(codes)) or is_an_outcome) and not is_declared:
        raise MisreadError(
            f"{table.path}: {column} is no move on a board with {layout.marks}. "
            f"It is legal in {is_legal.sum():,} of {len(codes) + findings.problem_count:,} rows.",
            f"{_NAME_THE_COLUMN} Or give --marks or --board-column.",
        )

    # A finished board needs no move, so such a row is sound, though it teaches nothing.
    findings.note(lines[is_legal & ~has_move], "has no move, so there is nothing to learn from it")
    faults = {f"{column} holds no move": ~is_legal & ~has_move}
    any_board = False
    if options.after_move:
        movers = (known.cells[codes] * moves).max(axis=1, initial=EMPTY).astype(np.int64)
        faults["has several moves, but a board can hold only one"] = moves.sum(axis=1) > 1
        faults["the board does not hold its move"] = ~is_legal
        codes = codes - (known.cells[codes] * moves) @ PLACE_VALUES
    else:
        faults[OCCUPIED] = ~is_legal
        if named_movers:
            movers = named_movers[0]
            faults["names no player to move"] = has_move & (movers == EMPTY)
        else:
            movers, any_board = whose_move(codes, moves, layout.marks, options, findings)

    # From here on X is whoever moved first, whatever mark the file gives that player.
    as_x = known.as_x(codes, movers)
    movers = np.where((known.lead[as_x] == 0) | any_board, X, O)
    codes = known.as_x(as_x, movers)
    is_reachable = known.reachable[codes] & (known.mover[codes] == movers)
    if not any_board:
        faults[f"{UNREACHABLE} with that player to move"] = has_move & ~is_reachable
        faults["the game is over"] = has_move & known.finished[codes]
    sound = findings.sift(lines, faults)
    findings.note(
        lines[sound & has_move & (~is_reachable | known.finished[codes])],
        "X is never to move on this board. The file labels any board for one player, so it is kept",
    )
    row, move = np.nonzero(moves & sound[:, None])
    contents = of_boards("labelled", lines[row], codes[row], move, movers[row])
    return replace(contents, rows=int(sound.sum()))


def _move_field(table: Table, layout: Layout, options: ReadOptions, findings: Findings) -> Field:
    """Makes the field of the moves. Its number is the code of a board with X on each of them."""
    columns = layout.columns
    if not columns:
        raise NoughtsError(
            f"{table.path} has a board in {table.describe(layout.board)}, but column "
            f"{max(layout.board) + 2} is empty or missing, so it has no move or result."
        )
    written = [" ".join(row) for row in zip(*map(table.column, columns), strict=True)]
    if not any(map(cells.tidy, written)):
        raise NoughtsError(f"{table.path}: {table.describe(columns)} is empty. {_NAME_THE_COLUMN}")
    if len(columns) == 9 or (len(columns) == 1 and holds_nine(table, columns[0])):
        findings.reading.append(f"a flag for each move in {table.describe(columns)}")
        return columns, cells.flags
    if len(columns) > 2:
        raise NoughtsError("A move is in one column, in two, or in nine columns of flags.")
    notation = options.notation or usual_notation("tictactoe", written)

    def misses(first_cell: int) -> int:
        """Counts the rows of the sample whose move can't be made."""
        fields = [layout.board_field, (columns, _reader(notation, first_cell))]
        codes, labels = table.head().read(fields, Findings(""))[1].astype(np.int64).T
        return len(written) - int(_is_legal(codes, labels, options).sum())

    first = options.first_cell or 0
    if options.first_cell is None:
        from_0, from_1 = misses(0), misses(1)
        if from_0 > _few(len(written)) >= from_1 or from_0 > 0 == from_1:
            first = 1
            findings.note(WHOLE_FILE, "its moves are legal only from 1 (--first-cell 1)")
    findings.reading.append(f"the move in {table.describe(columns)}, as `{notation}` from {first}")
    return columns, _reader(notation, first)


def _reader(notation: Notation, first_cell: int) -> cells.Reader:
    action_of = move_reader("tictactoe", notation, first_cell)

    @cells.cached
    def read(*parts: str) -> float:
        if all(NO_MOVE.fullmatch(cells.tidy(part)) for part in parts):
            return 0
        action = action_of(parts[0] if len(parts) == 1 else " ".join(map(cells.tidy, parts)))
        if action is None:
            raise cells.BadCellError(f"a move, written as `{notation}` from {first_cell}")
        return float(PLACE_VALUES[action])

    return read


def _is_legal(codes: Ints, labels: Ints, options: ReadOptions) -> Flags:
    """Tells in which rows the moves can be made, or are rightly missing."""
    known = board_facts()
    is_taken = (known.cells[codes] * known.cells[labels]).any(axis=1)
    return np.where(labels == 0, known.finished[codes], is_taken == options.after_move)


def _few(rows: int) -> float:
    """Gives the number of illegal moves that may be slips, and not a misreading."""
    return max(rows / 5, 3)
