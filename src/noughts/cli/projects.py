"""Commands for your own projects."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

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
