"""Makes a project from the same files that the checkout uses."""

import os
import shutil
import sys
from pathlib import Path

from ruamel.yaml import YAML

from noughts.experiment.sections import SECTIONS
from noughts.games.registry import GameName, rule_sets
from noughts.scaffold.repository import FIRST_COMMIT, Repository
from noughts.scaffold.sources import FOR_THE_USER, HERE, copy_into, files, library_files
from noughts.support.errors import NoughtsError

# Git, DVC or a stage would write into these later.
_CLAIMED = (".git", ".noughts", "reports", "dvc.lock", "mlflow.db", "mlartifacts")


def create_project(folder: Path, *, small: bool, game: GameName | None = None) -> None:
    if folder.exists() and not folder.is_dir():
        raise NoughtsError(f"{folder} is a file. Choose a new folder.")
    sources = library_files() | files(FOR_THE_USER) | {Path("README.md"): HERE / "README.md"}
    sources |= {Path("params.yaml"): HERE / "small.yaml"} if small else {}
    own = sorted({path.parts[0] for path in sources})
    if taken := [name for name in sorted([*own, *_CLAIMED]) if os.path.lexists(folder / name)]:
        raise NoughtsError(
            f"{folder} already has {', '.join(taken)}. Nothing was changed. Choose a new folder."
        )
    try:
        copy_into(folder, sources)
        if game:
            _keep_only(game, folder / "params.yaml")
        (folder / ".noughts").mkdir()
        (folder / ".noughts" / "python").write_text(sys.executable, encoding="utf-8")
        git = Repository(folder).git
        git("init", "--quiet")
        git("add", "--force", "--", *own)
        git("commit", "--quiet", "--message", FIRST_COMMIT)
    except BaseException:
        for made in (folder / name for name in (*own, *_CLAIMED)):
            shutil.rmtree(made) if made.is_dir() else made.unlink(missing_ok=True)
        raise


def _keep_only(game: GameName, file: Path) -> None:
    """Removes the entries that are played on another board."""
    yaml = YAML()
    params = yaml.load(file)
    for section, about in SECTIONS.items():
        for name, entry in list(params.get(section, {}).items()):
            if entry.get("game", about.defaults["game"]) not in rule_sets(game):
                del params[section][name]
    yaml.dump(params, file)
