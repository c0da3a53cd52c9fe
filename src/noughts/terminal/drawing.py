"""Boards and figures as plain text, which needs no colour to be read."""

from collections.abc import Sequence

from noughts.agents.agent import View
from noughts.games.game import Position
from noughts.support.text import table

_SMALL_BOARD_SYMBOLS = {"x": "X", "o": "O", "draw": "=", "playable": "*", "open": "."}
_LEGEND = ("* playable", "X O won", "= drawn")
_LEGEND_COLUMN = 35


def board(position: Position, last: str | None) -> str:
    """Draws a position, with the last move in brackets."""
    if position.small_boards:
        return _ultimate(position, last)
    if len(position.board) == 9:
        return _tictactoe(position, last)
    return position.diagram()


def _tictactoe(position: Position, last: str | None) -> str:
    cells = []
    for number, mark in enumerate(position.board):
        move = str(number)
        symbol = move if mark == "." else mark.upper()
        cells.append(_cell(symbol, is_last=move == last))
    return "\n---+---+---\n".join("|".join(row) for row in _in_threes(cells))


def _ultimate(position: Position, last: str | None) -> str:
    """Draws the grid, and beside it the state of each small board."""
    lines = _ultimate_grid(position, last)
    symbols = [_SMALL_BOARD_SYMBOLS[state] for state in position.small_boards or []]
    overview = [" ".join(row) for row in _in_threes(symbols)]
    for number, text in enumerate(["Boards", *overview, "", *_LEGEND]):
        lines[number] = (lines[number].ljust(_LEGEND_COLUMN) + text).rstrip()
    return "\n".join(lines)


def _ultimate_grid(position: Position, last: str | None) -> list[str]:
    column_numbers = [_cell(str(column)) for column in range(9)]
    lines = ["  " + " ".join(map("".join, _in_threes(column_numbers)))]
    for row in range(9):
        if row in (3, 6):
            lines.append("  ---------+---------+---------")
        cells = []
        for column in range(9):
            move = f"{row}{column}"
            symbol = "*" if move in position.legal else position.board[9 * row + column].upper()
            cells.append(_cell(symbol, is_last=move == last))
        lines.append(f"{row} " + "|".join(map("".join, _in_threes(cells))))
    return lines


def _in_threes(nine: Sequence[str]) -> list[Sequence[str]]:
    return [nine[:3], nine[3:6], nine[6:]]


def _cell(symbol: str, *, is_last: bool = False) -> str:
    return f"[{symbol}]" if is_last else f" {symbol} "


def figures(view: View) -> str:
    """Lays out an agent's figures, if it has any, with the most visited move first."""
    columns = list(dict.fromkeys(column for row in view.moves.values() for column in row))
    if not columns:
        return ""
    rows = []
    for move in sorted(view.moves, key=lambda move: -(view.moves[move].get("visits") or 0)):
        cells = [_figure(view.moves[move].get(column)) for column in columns]
        rows.append([move, *cells])
    legend = "Higher is better for the mover. A true value of 1 wins, 0 draws and -1 loses."
    return f"{legend}\n\n{table(['move', *columns], rows)}"


def _figure(value: float | None) -> str:
    if value is None:
        return "-"
    return str(value) if isinstance(value, int) else f"{value:.3f}"
