"""Boards and figures as plain text, which needs no colour to be read."""

from collections.abc import Sequence

from noughts.agents.agent import View
from noughts.games.game import Position
from noughts.support.text import table


def board(position: Position, last: str | None) -> str:
    """The last move is in brackets."""
    if position.small_boards:
        return _large(position, last)
    return _small(position, last) if len(position.board) == 9 else position.diagram()


def _small(position: Position, last: str | None) -> str:
    cells = [
        _cell(str(cell) if mark == "." else mark.upper(), str(cell) == last)
        for cell, mark in enumerate(position.board)
    ]
    return "\n---+---+---\n".join("|".join(cells[start : start + 3]) for start in (0, 3, 6))


def _large(position: Position, last: str | None) -> str:
    def row_of(symbols: Sequence[str], gap: str) -> str:
        return gap.join("".join(symbols[start : start + 3]) for start in (0, 3, 6))

    lines = ["  " + row_of([_cell(str(column), False) for column in range(9)], " ")]
    for row in range(9):
        marks = {f"{row}{column}": position.board[9 * row + column] for column in range(9)}
        symbols = [
            _cell("*" if move in position.legal else mark.upper(), move == last)
            for move, mark in marks.items()
        ]
        lines += ["  " + "+".join(["-" * 9] * 3)] if row in (3, 6) else []
        lines.append(f"{row} {row_of(symbols, '|')}")
    states = {"x": "X", "o": "O", "draw": "=", "playable": "*", "open": "."}
    overview = [states[state] for state in position.small_boards or []]
    beside = ["Boards", *(" ".join(overview[start : start + 3]) for start in (0, 3, 6))]
    beside += ["", "* playable", "X O won", "= drawn"]
    for number, text in enumerate(beside):
        lines[number] = f"{lines[number]:<35}{text}".rstrip()
    return "\n".join(lines)


def _cell(symbol: str, is_last: bool) -> str:
    return f"[{symbol}]" if is_last else f" {symbol} "


def figures(view: View) -> str:
    """A row for each move, the most visited first. Empty for an agent that has no figures."""
    columns = list(dict.fromkeys(column for row in view.moves.values() for column in row))
    ranked = sorted(view.moves.items(), key=lambda item: -(item[1].get("visits") or 0))
    rows = ([move, *(_figure(row.get(key)) for key in columns)] for move, row in ranked)
    key = "Higher is better for the mover. A true value of 1 wins, 0 draws and -1 loses."
    return f"{key}\n\n{table(['move', *columns], rows)}" if columns else ""


def _figure(value: float | None) -> str:
    if value is None:
        return "-"
    return str(value) if isinstance(value, int) else f"{value:.3f}"
