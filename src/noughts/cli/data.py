"""The command that checks and describes your own data."""

from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from noughts.cli.options import Json, print_json, print_table
from noughts.datasets.readers.formats import Format, Notation
from noughts.games.registry import GameName
from noughts.support.text import for_a_terminal, share

if TYPE_CHECKING:
    from noughts.datasets.readers.contents import Shown

ULTIMATE_BOARDS_SHOWN = 3


def inspect(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A data file, or a folder.", show_default=False)
    ],
    format: Annotated[Format | None, typer.Option(help="Its format, if in doubt.")] = None,
    game: Annotated[GameName | None, typer.Option(help="Its game, if in doubt.")] = None,
    marks: Annotated[
        str | None, typer.Option(metavar="X,O,EMPTY", help="How the squares are written.")
    ] = None,
    board_column: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The board's column, or its nine, such as c0..c8."),
    ] = None,
    move_column: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The move's column, or several, such as row,col."),
    ] = None,
    notation: Annotated[Notation | None, typer.Option(help="How a move is written.")] = None,
    first_cell: Annotated[
        int | None, typer.Option(min=0, max=1, help="The top left cell's number.")
    ] = None,
    after_move: Annotated[
        bool, typer.Option("--after-move", help="Each board already holds its move.")
    ] = False,
    mover: Annotated[
        Literal["counts", "1", "-1"] | None,
        typer.Option(help="`counts` if they take turns, 1 if X's mark always moves, -1 if O's."),
    ] = None,
    mover_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column with the mover's mark.")
    ] = None,
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="List the bad rows, and describe the others.")
    ] = False,
    json: Json = False,
) -> None:
    """Check a data file against the rules, describe it, and draw its first rows."""
    from noughts.datasets.readers.options import ReadOptions
    from noughts.datasets.readers.read import read_data

    options = {
        "format": format,
        "game": game,
        "marks": marks,
        "board_column": board_column,
        "move_column": move_column,
        "notation": notation,
        "first_cell": first_cell,
        "after_move": after_move,
        "mover": mover if mover is None or mover == "counts" else int(mover),
        "mover_column": mover_column,
        "skip_bad": skip_bad,
    }
    contents, findings = read_data(file, ReadOptions.model_validate(options))
    facts = {"format": contents.format, "game": contents.game, **contents.figures()}
    reading = next((one.reading for one in findings if one.reading), [])
    if json:
        details = {
            "reading": reading,
            "first_rows": [row._asdict() for row in contents.first_rows],
            "problems": [item for one in findings for item in one.as_json(one.problems)],
            "notes": [item for one in findings for item in one.as_json(one.notes)],
        }
        print_json(facts | details)
        return

    if contents.optimal_label_rate is not None:
        facts["optimal_label_rate"] = share(contents.optimal_label_rate)
    header, *rows = ([key.replace("_", " "), str(value)] for key, value in facts.items())
    print_table(header, rows)
    if reading:
        print(f"\nRead as: {for_a_terminal('; '.join(reading))}.")
    shown = contents.first_rows[: None if contents.game == "tictactoe" else ULTIMATE_BOARDS_SHOWN]
    if shown:
        print(f"\n{_side_by_side(shown)}")
    if sentences := [sentence for one in findings for sentence in one.sentences()]:
        print("", *sentences, sep="\n")


def _side_by_side(rows: "list[Shown]") -> str:
    drawings = [_drawing(row) for row in rows]
    width = max(len(line) for drawing in drawings for line in drawing) + 3
    lines = zip_longest(*drawings, fillvalue="")
    return "\n".join("".join(part.ljust(width) for part in line).rstrip() for line in lines)


def _drawing(row: "Shown") -> list[str]:
    """Draws a board under the number of its line, with `*` on its moves."""
    squares = ["*" if at in row.moves else mark for at, mark in enumerate(row.board)]
    threes = [" ".join(squares[start : start + 3]) for start in range(0, len(squares), 3)]
    if len(threes) == 3:
        grid = threes
    else:
        grid = [" | ".join(threes[start : start + 3]) for start in range(0, len(threes), 3)]
        for place in (6, 3):
            grid.insert(place, "------+-------+------")
    title = [f"line {row.line}"] if row.line else []
    caption = [f"{row.mover.upper()} plays *"] if row.mover else []
    return [*title, *grid, *caption]
