"""Says which format a table has, and which of its columns hold what.

The options decide first, then the header's names, and then the order of the columns.
"""

import re
import string
from collections import Counter
from collections.abc import Container
from typing import NamedTuple

from noughts.datasets.readers.cells import DIGITS, Marks, board_reader, quoted, squares, tidy
from noughts.datasets.readers.formats import Format
from noughts.datasets.readers.options import MisreadError, ReadOptions, spelled
from noughts.datasets.readers.table import Columns, Field, Table, plain_name
from noughts.support.errors import NoughtsError

X_WON = {"positive": 1, "true": 1, "x": 1, "1": 1}
X_WON |= {"negative": 0, "false": 0, "o": 0, "draw": 0, "0": 0, "-1": 0}
OUTCOME_NAME = "score|value|eval|minimax|result|outcome|winner|reward|class"
_MOVE_NAME = "(best|next|optimal)?(move|action)(target|pos|position|index)?|best"
_INDEX_NAME = r"unnamed\d*|index|id|game(id|nr|number)?"
_PLAYER_NAME = r"(current|next)?(player|turn|mover)\w*|tomove"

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
_HEADERS: dict[Format, list[str]] = {
    "moves": ["gamenr", "movenr", *_DUMMIES, "movei", "movej", "winner"],
    "table": ["board", *(f"p{cell}" for cell in range(9))],
    "values": ["state", "p", "v"],
}
# The number of each format's columns, apart from a tic-tac-toe board in marks.
_WIDTHS = {"moves": 23, "positions": 82, "table": 9, "values": 2, "states": 1, "endgame": 1}


class Layout(NamedTuple):
    format: Format
    columns: Columns
    """The format's columns in its own order, without those of `board`."""
    board: Columns = ()
    """One column or nine, in the formats that write a tic-tac-toe board in marks."""
    marks: Marks = DIGITS

    @property
    def board_field(self) -> Field:
        return self.board, board_reader(self.marks)


def find_layout(table: Table, options: ReadOptions) -> Layout:
    if not table.sample:
        raise NoughtsError(f"{table.path} has no rows of marks or moves.")
    format = options.format or named_format(table)
    if format and format == named_format(table):
        columns = _columns_called(table, _HEADERS[format])
        if format == "moves":
            return Layout(format, columns)
        return Layout(format, columns[1:], columns[:1], _marks(table, columns[:1], options))

    columns, moves = _data_columns(table), _move_columns(table, options)
    if not (format or moves or options.board_column):
        by_width: dict[int, Format] = {23: "moves", 82: "positions"}
        format = by_width.get(len(columns))
    if format in ("moves", "positions"):
        return Layout(format, _enough(table, format, columns))

    board = board_columns(table, options)
    marks = _marks(table, board, options)
    # The columns after the board come first, since that is where the formats have the label.
    start = columns.index(board[0]) if board[0] in columns else 0
    unused = (*board, *_named(table, _PLAYER_NAME))
    rest = tuple(at for at in columns[start:] + columns[:start] if at not in unused)
    is_named = any(table.names[at].strip(string.digits) for at in columns)
    if len(board) == 9 and len(rest) not in (0, 1, 9) and not (is_named or moves):
        raise MisreadError(
            f"{table.path} has {len(columns)} columns with no names, which fits no format.",
            f"Name the move's with {spelled('move_column')}, and the board's with --board-column.",
        )
    format = format or _format_of(table, board, marks, rest, moves)
    if format == "labelled":
        count = 9 if len(rest) == 9 or _are_flags(table, rest) else 1
        return Layout(format, moves or rest[:count], board, marks)
    return Layout(format, _enough(table, format, rest), board, marks)


def named_format(table: Table) -> Format | None:
    """Gives the format of whose names the header has at least two in three."""
    return next((format for format, names in _HEADERS.items() if _has_most(table, names)), None)


def _format_of(table: Table, board: Columns, marks: Marks, rest: Columns, moves: Columns) -> Format:
    """Tells the formats that start with a board apart, by what stands beside it."""
    is_like_values = len(board) == 1 and len(rest) == 2 and marks == DIGITS
    if is_like_values and (not moves or "-2" in map(tidy, table.column(rest[0]))):
        return "values"
    if moves or not rest or _are_flags(table, rest):
        return "labelled"
    if len(board) == 1 and len(rest) >= 9:
        return "table"
    if not _holds(table, rest[0], {*X_WON, "2"}):
        return "labelled"
    if marks == DIGITS:
        return "states"
    is_like_states = len(rest) == 1 and _holds(table, rest[0], ("0", "1", "2"))
    if is_like_states and spellings(table, board).keys() <= {"0", "1"}:
        seen = f"{table.path} could be `states` or `labelled`: its rows fit both equally well."
        raise NoughtsError(f"{seen} Name it with {spelled('format')}.")
    # The shortest game leaves four cells empty.
    are_open = [one.count(marks.empty) > 4 for one in _boards(table, board)]
    return "labelled" if 5 * sum(are_open) > len(are_open) else "endgame"


def _data_columns(table: Table) -> Columns:
    """Gives the columns but for margins and row numbers, with c0, c1, ... in that order."""
    columns = [at for at in range(len(table.names)) if at not in _named(table, _INDEX_NAME)]
    while len(columns) > 2 and not table.names[columns[0]] and _is_margin(table, columns[0]):
        columns.pop(0)
    series: dict[str, list[tuple[int, int]]] = {}
    for at in columns:
        if 0 < len(digits := re.sub(r"\D", "", table.names[at])) <= 2:
            series.setdefault(re.sub(r"\d", "", table.names[at]), []).append((int(digits), at))
    in_series = [at for one in series.values() if len(one) >= 9 for _, at in sorted(one)]
    return (*in_series, *(at for at in columns if at not in in_series))


def _is_margin(table: Table, at: int) -> bool:
    cells = [tidy(cell) for cell in table.column(at)]
    # Without a header, a blank column may be a square that is never marked.
    is_spare = not any(cells) and len(table.names) - at > 10
    are_numbers = all(cell.isdecimal() and len(cell) < 9 for cell in cells)
    return bool(table.header) or is_spare or (are_numbers and len(set(cells)) == len(cells) > 3)


def board_columns(table: Table, options: ReadOptions) -> Columns:
    if options.board_column is not None:
        board = table.find(options.board_column)
        if len(board) not in (1, 9):
            raise NoughtsError(f"A board is in one column or in nine, not in {len(board)}.")
        return board
    for names in _SQUARE_NAMES:
        if _has_most(table, names):
            return _columns_called(table, names)
    taken = _move_columns(table, options) + _named(table, f"{OUTCOME_NAME}|{_PLAYER_NAME}")
    labels = ("positive", "negative", "true", "false")
    free = [at for at in _data_columns(table) if at not in taken and not _holds(table, at, labels)]
    if whole := _named(table, "board|state|boardstate") or [
        c for c in free if holds_nine(table, c)
    ]:
        return (whole[0],)
    if len(free) < 9:
        raise MisreadError(
            f"{table.path} has no board, and is no list of games. Its first row is "
            f"{table.separator.join(table.sample[0])[:60]!r}.",
            f"Name the board's columns with {spelled('board_column')}, or add --format games.",
        )
    return tuple(free[:9])


def _move_columns(table: Table, options: ReadOptions) -> Columns:
    if options.move_column is not None:
        return table.find(options.move_column)
    if len(pair := _named(table, "(move)?row") + _named(table, "(move)?col(umn)?")) == 2:
        return pair
    if len(named := _named(table, _MOVE_NAME)) > 1:
        seen = f"{table.path}: the move could be in either of {table.describe(named[:2])}."
        raise NoughtsError(f"{seen} Choose with {spelled('move_column')}.")
    return named


def _marks(table: Table, board: Columns, options: ReadOptions) -> Marks:
    counts = spellings(table, board)
    x, o = max(_PAIRS, key=lambda pair: counts[pair[0]] + counts[pair[1]])
    usual = Marks(x, o, max(_EMPTIES, key=counts.__getitem__))
    marks = usual if options.marks is None else Marks.parse(options.marks)
    if 5 * sum(counts[mark] for mark in marks) < 4 * counts.total():
        seen = ", ".join(quoted(mark) for mark, _ in counts.most_common(4))
        raise MisreadError(
            f"{table.path}: the squares of the board, in {table.describe(board)}, hold {seen}.",
            f"Say which are X, O and empty with {spelled('marks')}, or give --board-column.",
        )
    return marks


def spellings(table: Table, board: Columns) -> Counter[str]:
    """Counts what the squares of the sample's boards hold."""
    return Counter(square for one in _boards(table, board) for square in one)


def _boards(table: Table, board: Columns) -> list[list[str]]:
    return list(map(squares, *map(table.column, board)))


def holds_nine(table: Table, at: int) -> bool:
    """Tells whether most cells of a column are lists or strings of nine marks or flags."""
    cells = table.column(at)[:50]
    long = [cell for cell in cells if not re.fullmatch(r"-?\d{1,3}", tidy(cell))]
    return 2 * sum(0 < len(set(squares(cell))) <= 3 for cell in long) > len(cells)


def _holds(table: Table, at: int, words: Container[str]) -> bool:
    """Tells whether a column holds these words, but for a few damaged cells."""
    return 5 * sum(tidy(cell) in words for cell in table.column(at)) >= 4 * len(table.sample)


def _are_flags(table: Table, columns: Columns) -> bool:
    flags = ("0", "1", "false", "true")
    return len(columns) >= 9 and all(_holds(table, at, flags) for at in columns[:9])


def _named(table: Table, pattern: str) -> Columns:
    return tuple(at for at, name in enumerate(table.names) if re.fullmatch(pattern, name))


def _has_most(table: Table, names: list[str]) -> bool:
    return 3 * len(set(map(plain_name, table.header)).intersection(names)) >= 2 * len(names)


def _columns_called(table: Table, names: list[str]) -> Columns:
    if missing := [name for name in names if name not in table.names]:
        raise NoughtsError(f"{table.path} lacks a column: {', '.join(missing)}.")
    return tuple(map(table.names.index, names))


def _enough(table: Table, format: Format, columns: Columns) -> Columns:
    if len(columns) < _WIDTHS[format]:
        raise NoughtsError(f"{table.path} has too few columns for the format `{format}`.")
    return columns[: _WIDTHS[format]]
