"""Commands for your own projects and your own data."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from noughts.cli.options import Json, print_json, print_table
from noughts.datasets.readers.formats import Format, ReadOptions
from noughts.games.registry import GameName


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where.", show_default=False)],
    small: Annotated[
        bool, typer.Option("--small", help="With a small entry of each kind, built in minutes.")
    ] = False,
    game: Annotated[
        GameName | None, typer.Option(help="With the entries of this game alone.")
    ] = None,
) -> None:
    """Make a git and DVC project that pins this Noughts."""
    from noughts.scaffold.create import create_project

    create_project(folder, small=small, game=game)
    quoted = f'"{folder}"' if sys.platform == "win32" else shlex.quote(str(folder))
    print(f"Made a project. Next:\n\n    cd {quoted}\n    dvc repro")


def upgrade(
    overwrite: Annotated[
        bool,
        typer.Option(
            "--overwrite", help="Replace your edits to Noughts' own files. Git keeps them."
        ),
    ] = False,
) -> None:
    """Move a project to the installed Noughts, keeping its params, results and runs."""
    from noughts.experiment.project import Project
    from noughts.scaffold.upgrade import upgrade_project

    done = upgrade_project(Project.find().root, overwrite=overwrite)
    print("\n".join([*done, "Next: dvc repro"]) if done else "It is up to date.")


def inspect(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A data file, or a folder.", show_default=False)
    ],
    format: Annotated[Format | None, typer.Option(help="Its format, if in doubt.")] = None,
    game: Annotated[GameName | None, typer.Option(help="Its game, if in doubt.")] = None,
    mover: Annotated[
        Literal["counts", "1", "-1"] | None,
        typer.Option(help="`counts` if 1 is X, or else the mark that is always to move."),
    ] = None,
    first_cell: Annotated[
        int | None, typer.Option(min=0, max=1, help="The top left cell's number.")
    ] = None,
    move_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The move's column, by name or number.")
    ] = None,
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="List the bad rows, and describe the others.")
    ] = False,
    json: Json = False,
) -> None:
    """Recognise a data file, check it against the rules, and describe it."""
    from noughts.datasets.readers.findings import refuse_problems
    from noughts.datasets.readers.read import read_data

    said: Any = mover if mover in (None, "counts") else int(mover), first_cell, move_column
    contents, findings = read_data(file, ReadOptions(format, game, *said))
    if not skip_bad:
        refuse_problems(findings, "Mend them, or leave them out with --skip-bad.")
    facts = {"format": contents.format, "game": contents.game, **contents.figures()}
    if json:
        problems = [item for one in findings for item in one.as_json(one.problems)]
        notes = [item for one in findings for item in one.as_json(one.notes)]
        print_json({**facts, "problems": problems, "notes": notes})
        return
    header, *rows = ([key.replace("_", " "), value] for key, value in facts.items())
    print_table(list(map(str, header)), rows)
    for one in findings:
        for sentence in one.sentences():
            print(sentence)
