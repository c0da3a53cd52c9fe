"""Hands a table to the check of its format."""

from noughts.datasets.readers import board_tables, game_list, move_table, ultimate_boards
from noughts.datasets.readers.contents import Contents
from noughts.datasets.readers.findings import Findings
from noughts.datasets.readers.formats import Format
from noughts.datasets.readers.labelled import labelled
from noughts.datasets.readers.layout import find_layout
from noughts.datasets.readers.options import ReadOptions, flag
from noughts.datasets.readers.refereeing import check_games
from noughts.datasets.readers.table import Table
from noughts.support.errors import NoughtsError

_OTHER_CHECKS = {"table": board_tables.likeliest_moves, "moves": move_table.moves}
_WHO_MOVES = ("mover", "mover_column", "after_move")
# The formats for which each option means something.
_FORMATS_OF = {
    "marks": ("labelled", "states", "values", "endgame", "table"),
    "board_column": ("labelled", "states", "values", "endgame", "table"),
    "move_column": ("labelled", "games"),
    "notation": ("labelled", "games"),
    "first_cell": ("labelled", "games"),
    **dict.fromkeys(_WHO_MOVES, ("labelled",)),
}


def check_table(table: Table, options: ReadOptions, findings: Findings) -> Contents:
    """Reads a table's rows, and checks them against the rules."""
    if game_list.is_a_list_of_games(table, options):
        check_options("games", options)
        return check_games("games", game_list.read_games(table, options, findings), findings)[0]

    if options.format is None and _given(options, "move_column", *_WHO_MOVES):
        layout = find_layout(table, options.model_copy(update={"format": "labelled"}))
    else:
        layout = find_layout(table, options)
    check_options(layout.format, options)
    if layout.board:
        findings.reading.append(f"the board in {table.describe(layout.board)}, with {layout.marks}")
    if layout.format == "labelled":
        return labelled(table, layout, options, findings)
    if layout.format == "positions":
        return ultimate_boards.positions(table, layout, options.game, findings)
    return _OTHER_CHECKS.get(layout.format, board_tables.classic)(table, layout, findings)


def check_options(format: Format, options: ReadOptions) -> None:
    """Refuses options that mean nothing for the format, or that contradict each other."""
    for setting in _given(options, *_FORMATS_OF):
        if format not in _FORMATS_OF[setting]:
            raise NoughtsError(f"{flag(setting)} does nothing for `{format}`. Leave it out.")
    if len(ways := _given(options, *_WHO_MOVES)) > 1:
        raise NoughtsError(f"{' and '.join(map(flag, ways))} each say who moves. Give one.")
    is_ultimate = format in ("positions", "replay")
    if format != "games" and options.game and is_ultimate == (options.game == "tictactoe"):
        its_game = "Ultimate" if is_ultimate else "tic-tac-toe"
        raise NoughtsError(f"The format `{format}` is for {its_game}, not {options.game}.")


def _given(options: ReadOptions, *settings: str) -> list[str]:
    defaults = ReadOptions()
    return [name for name in settings if getattr(options, name) != getattr(defaults, name)]
