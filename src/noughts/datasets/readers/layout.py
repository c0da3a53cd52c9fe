"""Says which format a table has, and which of its columns hold what.

The options decide first, then the header's names, and then the order of the columns.
"""

import re
import string
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass

from noughts.datasets.readers.cells import DIGITS, Marks, split_nine, tidy
from noughts.datasets.readers.formats import Format
from noughts.datasets.readers.options import MisreadError, ReadOptions, spelled
from noughts.datasets.readers.table import Columns, Table, plain_name
from noughts.support.errors import NoughtsError

X_WON = {"positive": 1, "true": 1, "x": 1, "negative": 0, "false": 0, "o": 0, "draw": 0}
OUTCOME_NAME = re.compile(r"score|value|eval|minimax|result|outcome|winner|reward|class")
_MOVE_NAME = re.compile(r"(best|next|optimal)?(move|action)(target|pos|position|index)?|best")
_BOARD_NAME = re.compile(r"board|state|boardstate")
_INDEX_NAME = re.compile(r"unnamed\d*|index|id|game(id|nr|number)?")
_PLAYER_NAME = re.compile(r"(current|next)?(player|turn|mover)\w*|tomove")

_PAIRS = (("x", "o"), ("1", "-1"), ("1", "2"))
_EMPTIES = ("0", "b", "-", "_", ".", "", "e", "blank", "empty", "none")
_SQUARES = [
    (row, side) for row in ("top", "middle", "bottom") for side in ("left", "middle", "right")
]
_SQUARE_NAMES = (
    [f"{row[0]}{side[0]}" for row, side in _SQUARES],
    [f"{row}{side}" for row, side in _SQUARES],
    [f"{row}{side}square" for row, side in _SQUARES],
)
_DUMMIES = [f"{row}{column}{player}" for row in "012" for column in "012" for player in "12"]
HEADERS: dict[Format, list[str]] = {
    "moves": ["gamenr", "movenr", *_DUMMIES, "movei", "movej", "winner"],
    "table": ["board", *(f"p{cell}" for cell in range(9))],
    "values": ["state", "p", "v"],
}
_WIDTHS: dict[Format, int] = {"moves": 23, "positions": 82}


@dataclass(frozen=True)
class Layout:
    format: Format
    columns: Columns
    """The format's columns in its own order, without those of `board`."""
    board: Columns = ()
    """One column or nine, in the formats that write a tic-tac-toe board in marks."""
    marks: Marks = DIGITS


def find_layout(table: Table, options: ReadOptions) -> Layout:
    if not table.sample:
        raise NoughtsError(f"{table.path} has no rows of marks or moves.")
    format = options.format or named_format(table)
    if format in HEADERS and named_format(table) == format:
        if missing := [name for name in HEADERS[format] if name not in table.names]:
            raise NoughtsError(f"{table.path} lacks a column: {', '.join(missing)}.")
        columns = tuple(table.names.index(name) for name in HEADERS[format])
        if format == "moves":
            return Layout(format, columns)
        return Layout(format, columns[1:], columns[:1], _marks(table, columns[:1], options))

    columns = data_columns(table)
    moves = _named_moves(table, options)
    is_declared = options.board_column or moves
    for name, width in _WIDTHS.items():
        if format == name or (len(columns) == width and not format and not is_declared):
            return Layout(name, _first(width, columns, table, name))

    board = board_columns(table, options)
    marks = _marks(table, board, options)
    # The columns after the board come first, since that is where the formats have the label.
    others = [at for at in columns if at not in board and not _is_named(table, at, _PLAYER_NAME)]
    before = columns[: columns.index(board[0])] if board[0] in columns else ()
    rest = tuple(sorted(others, key=before.__contains__))
    is_named = any(table.names[at].strip(string.digits) for at in columns)
    if len(board) == 9 and len(rest) not in (0, 1, 9) and not (is_named or moves):
        raise MisreadError(
            f"{table.path} has {len(columns)} columns with no names, which fits no format.",
            f"Say where the move is with {spelled('move_column')}, and the board with "
            "--board-column.",
        )
    format = format or _format_of(table, board, marks, rest, moves)
    if format == "labelled":
        are_flags = len(rest) >= 9 and all(_holds(table, at, ("0", "1")) for at in rest[:9])
        return Layout(format, moves or rest[: 9 if are_flags else 1], board, marks)
    if format == "endgame":
        rest = tuple(at for at in rest if _holds(table, at, X_WON)) or rest
    count = {"table": 9, "values": 2}.get(format, 1)
    return Layout(format, _first(count, rest, table, format), board, marks)


def named_format(table: Table) -> Format | None:
    """Gives the format of whose names the header has at least two in three."""
    given = set(map(plain_name, table.header))
    for format, names in HEADERS.items():
        if 3 * len(given.intersection(names)) >= 2 * len(names):
            return format
    return None


def data_columns(table: Table) -> Columns:
    """Gives the columns but for margins and row numbers, with c0, c1, ... in that order."""
    columns = [at for at in range(table.width) if not _is_named(table, at, _INDEX_NAME)]
    while len(columns) > 2 and not table.names[columns[0]] and _is_margin(table, columns[0]):
        columns.pop(0)
    series: dict[str, list[tuple[int, int]]] = {}
    for at in columns:
        if numbered := re.fullmatch(r"([a-z]*)(\d\d?)", table.names[at]):
            series.setdefault(numbered[1], []).append((int(numbered[2]), at))
    in_series = [at for one in series.values() if len(one) >= 9 for _, at in sorted(one)]
    return (*in_series, *(at for at in columns if at not in in_series))


def _is_margin(table: Table, at: int) -> bool:
    cells = [tidy(cell) for cell in table.column(at)]
    if table.header:
        return True
    # Without a header, a blank column may be a square that is never marked.
    if not any(cells):
        return table.width - at > 10
    are_row_numbers = all(cell.isdecimal() and len(cell) < 9 for cell in cells)
    return are_row_numbers and len(set(cells)) == len(cells) > 3


def board_columns(table: Table, options: ReadOptions) -> Columns:
    if options.board_column is not None:
        board = table.find(options.board_column)
        if len(board) not in (1, 9):
            raise NoughtsError(f"A board is in one column or in nine, not in {len(board)}.")
        return board
    for names in _SQUARE_NAMES:
        missing = [name for name in names if name not in table.names]
        if not missing:
            return tuple(table.names.index(name) for name in names)
        if len(missing) <= 3:
            raise NoughtsError(f"{table.path} lacks a column: {', '.join(missing)}.")
    taken = _named_moves(table, options)
    columns = [at for at in data_columns(table) if at not in taken]
    named = [at for at in columns if _is_named(table, at, _BOARD_NAME)]
    if whole := named or [at for at in columns if holds_nine(table, at)]:
        return (whole[0],)
    labels = ("positive", "negative", "true", "false")
    squares = [
        at
        for at in columns
        if not _holds(table, at, labels) and not _is_named(table, at, OUTCOME_NAME, _PLAYER_NAME)
    ]
    if len(squares) < 9:
        raise MisreadError(
            f"{table.path} has no board, and is no list of games. Its first row is "
            f"{table.separator.join(table.sample[0])[:60]!r}.",
            f"Name the board's columns with {spelled('board_column')}, or add --format games.",
        )
    return tuple(squares[:9])


def spellings(table: Table, board: Columns) -> Counter[str]:
    """Counts what the squares of the sample's boards hold."""
    if len(board) == 9:
        return Counter(tidy(cell) for at in board for cell in table.column(at))
    counts = Counter[str]()
    for cell in table.column(board[0]):
        counts.update(tidy(cell).zfill(9) if tidy(cell).isdecimal() else split_nine(cell))
    return counts


def _marks(table: Table, board: Columns, options: ReadOptions) -> Marks:
    counts = spellings(table, board)
    if options.marks is not None:
        given = [tidy(mark) for mark in options.marks.split(",")]
        if len(given) != 3 or len(set(given)) != 3:
            raise NoughtsError("The marks are three, for X, O and empty, such as 1,0,-1.")
        marks = Marks(*given)
    else:
        x, o = max(_PAIRS, key=lambda pair: counts[pair[0]] + counts[pair[1]])
        marks = Marks(x, o, max(_EMPTIES, key=counts.__getitem__))
    if 5 * sum(counts[mark] for mark in marks) < 4 * counts.total():
        seen = ", ".join(repr(mark[:20]) for mark, _ in counts.most_common(4))
        raise MisreadError(
            f"{table.path}: the squares of the board, in {table.describe(board)}, hold {seen}.",
            f"Say which are X, O and empty with {spelled('marks')}, or where the board is with "
            "--board-column.",
        )
    return marks


def _named_moves(table: Table, options: ReadOptions) -> Columns:
    if options.move_column is not None:
        return table.find(options.move_column)
    for names in (("row", "col"), ("row", "column"), ("moverow", "movecol")):
        if all(name in table.names for name in names):
            return tuple(table.names.index(name) for name in names)
    named = [at for at in range(table.width) if _is_named(table, at, _MOVE_NAME)]
    if len(named) > 1:
        seen = f"{table.path}: the move could be in either of {table.describe(tuple(named[:2]))}."
        raise NoughtsError(f"{seen} Choose with {spelled('move_column')}.")
    return tuple(named)


def _format_of(table: Table, board: Columns, marks: Marks, rest: Columns, moves: Columns) -> Format:
    """Tells the formats that start with a board apart, by what stands beside it."""
    if len(board) == 1 and len(rest) == 2 and marks.empty == "0":
        has_values_moves = "-2" in map(tidy, table.column(rest[0]))
        if has_values_moves or (marks == DIGITS and not moves):
            return "values"
    if moves or not rest:
        return "labelled"
    if len(rest) >= 9:
        return "table" if len(board) == 1 else "labelled"
    has_winners = any(table.names[at] == "class" or _holds(table, at, X_WON) for at in rest)
    if has_winners and not _has_open_boards(table, board, marks):
        return "endgame"
    if not _holds(table, rest[0], ("-1", "0", "1", "2", *X_WON)):
        return "labelled"
    if marks == DIGITS:
        return "states"
    if spellings(table, board).keys() <= {"0", "1"} and _holds(table, rest[0], ("0", "1", "2")):
        seen = f"{table.path} could be `states` or `labelled`: its rows fit both equally well."
        raise NoughtsError(f"{seen} Name it with {spelled('format')}.")
    return "labelled" if _has_open_boards(table, board, marks) else "endgame"


def _has_open_boards(table: Table, board: Columns, marks: Marks) -> bool:
    """Tells whether many boards have fewer than the five marks that the shortest game leaves."""
    columns = [table.column(at) for at in board]
    rows = zip(*columns, strict=True) if len(board) == 9 else map(split_nine, columns[0])
    empties = [list(map(tidy, row)).count(marks.empty) for row in rows]
    return 5 * sum(count > 4 for count in empties) > len(empties)


def holds_nine(table: Table, at: int) -> bool:
    """Tells whether most cells of a column are lists or strings of nine marks or flags."""
    # A spreadsheet drops the leading zeros of a board of digits.
    cells = [
        re.sub(r"^[012]{4,8}$", lambda n: n[0].zfill(9), cell) for cell in table.column(at)[:50]
    ]
    return 2 * sum(0 < len(set(split_nine(cell))) <= 3 for cell in cells) > len(cells)


def _holds(table: Table, at: int, words: Container[str]) -> bool:
    """Tells whether a column holds these words, but for a few damaged cells."""
    cells = table.column(at)
    return 5 * sum(tidy(cell) in words for cell in cells) >= 4 * len(cells)


def _is_named(table: Table, at: int, *patterns: re.Pattern[str]) -> bool:
    return any(pattern.fullmatch(table.names[at]) for pattern in patterns)


def _first(count: int, columns: Columns, table: Table, format: Format) -> Columns:
    if len(columns) < count:
        raise NoughtsError(f"{table.path} has too few columns for the format `{format}`.")
    return columns[:count]
