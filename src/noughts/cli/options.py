"""Arguments and output that several commands share."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from noughts.games.registry import GameName
from noughts.support.files import to_json
from noughts.support.text import table

SECONDS_IN_A_DAY = 86_400


def _check_move_time(milliseconds: float | None) -> float | None:
    if milliseconds is not None and not 0 < milliseconds <= 1000 * SECONDS_IN_A_DAY:
        raise typer.BadParameter("it must be a number of milliseconds above 0, and at most a day.")
    return milliseconds


def _trust(is_given: bool) -> bool:
    """Sets the variable that turns confinement off, which the Python API heeds too."""
    if is_given:
        from noughts.guests.confinement.cell import TRUST_VARIABLE

        os.environ[TRUST_VARIABLE] = "1"
    return is_given


Agent = Annotated[
    str,
    typer.Argument(
        metavar="AGENT", help="A name from `noughts agents`, or a file.", show_default=False
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
GameOption = Annotated[GameName, typer.Option(help="The game.")]
MaybeGame = Annotated[
    GameName | None,
    typer.Option(help="The game. The default is a contest's own, or else tictactoe."),
]
MoveTime = Annotated[
    float | None,
    typer.Option(
        metavar="MS", callback=_check_move_time, help="Search for this long, not by simulations."
    ),
]
Adapter = Annotated[
    str | None,
    typer.Option(metavar="NAME_OR_FILE", help="For code in another convention: cs50, or a file."),
]
Openings = Annotated[
    str,
    typer.Option(
        metavar="NAME_OR_FILE",
        help="How pairs start: random, balanced, or a file with an opening's moves on each line.",
    ),
]
TimeBank = Annotated[float | None, typer.Option(help="A bank of ms that grows by --move-time.")]
StartUp = Annotated[float, typer.Option(help="Extra ms for a program's first answer.")]
Margin = Annotated[float, typer.Option(help="How many ms late a program may be and play on.")]
Workers = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Games at once. The default is one a core.")
]
Add = Annotated[
    Path | None,
    typer.Option(
        dir_okay=False,
        metavar="FILE",
        help="Count the games that this file has, and play and add only the rest.",
    ),
]
Stderr = Annotated[
    Path | None,
    typer.Option(
        file_okay=False, metavar="DIR", help="Keep each program's standard error, a file a game."
    ),
]
Timeout = Annotated[
    float | None,
    typer.Option(
        min=0.1,
        max=SECONDS_IN_A_DAY,
        help="Seconds for a Python file to load, and for each move.",
    ),
]
AssignmentFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="An assignment.yaml, as `noughts assignment` writes it."),
]
Trust = Annotated[
    bool,
    typer.Option(
        "--trust", callback=_trust, help="Run other people's code unconfined, as yourself."
    ),
]
Force = Annotated[
    bool,
    typer.Option("--force", help="Let --out replace a file that is yours, or that you edited."),
]
Port = Annotated[int, typer.Option(min=1, max=65535, help="The port.")]
Seed = Annotated[int, typer.Option(help="The seed of all that is random.")]
Moves = Annotated[str | None, typer.Option(help='Moves from the empty board, such as "4 0 8".')]


def print_json(value: object) -> None:
    print(to_json(value))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(table(header, rows))
