"""The `clean` command."""

import os
from pathlib import Path
from typing import Annotated

import typer

from noughts.support.text import for_a_terminal


def clean(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would go, and remove nothing.")
    ] = False,
) -> None:
    """Remove what is left of the entries that params.yaml no longer has."""
    from noughts.cli.leftovers import find_leftovers
    from noughts.experiment.dvc_lock import DvcLock
    from noughts.experiment.project import Project
    from noughts.experiment.structure import check_structure

    project = Project.find()
    # If a map's name were misspelt, all its entries would seem to be removed.
    for listing in project.listings():
        check_structure(listing)
    leftovers = find_leftovers(project)

    def shown(path: Path) -> str:
        return for_a_terminal(Path(os.path.relpath(path, project.root)).as_posix())

    verb = "Would remove" if dry_run else "Removed"
    for leftover in leftovers.found:
        if not dry_run:
            _remove(leftover.ours, leftover.path)
        part = "" if leftover.is_all_ours else "what Noughts wrote in "
        print(f"{verb} {part}{shown(leftover.path)}")

    if leftovers.stages and not dry_run:
        DvcLock(project).remove(leftovers.stages)
    for stage in leftovers.stages:
        print(f"{verb} the stage {stage} from dvc.lock")

    for path, reason in leftovers.kept.items():
        print(f"Kept {shown(path)}: {reason}.")
    if not leftovers.found and not leftovers.stages:
        print("There is nothing to remove.")


def _remove(files: list[Path], top: Path) -> None:
    """Removes the files, and then the empty folders from `top` downwards, the deepest first."""
    for file in files:
        file.unlink()
    for folder in sorted([top, *top.rglob("*")], reverse=True):
        if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
            folder.rmdir()
