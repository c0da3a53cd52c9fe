"""Makes a project, which pins the installed library."""

import os
import shutil
from pathlib import Path

from ruamel.yaml import YAML

from noughts.experiment.sections import SECTIONS
from noughts.games.registry import GameName, rule_sets
from noughts.scaffold.repository import FIRST_COMMIT, Repository
from noughts.scaffold.sources import HERE, library_files, users_files, write_into
from noughts.support.errors import NoughtsError

# Git, DVC or a stage would write into these later.
_CLAIMED = (".git", ".noughts", "reports", "dvc.lock", "mlflow.db", "mlartifacts")


def create_project(folder: Path, *, small: bool, game: GameName | None = None) -> None:
    if folder.exists() and not folder.is_dir():
        raise NoughtsError(f"{folder} is a file. Choose a new folder.")
    files = library_files() | users_files()
    if small:
        files["params.yaml"] = (HERE / "small.yaml").read_bytes()
    own = sorted({path.partition("/")[0] for path in files})
    taken = [name for name in sorted([*own, *_CLAIMED]) if os.path.lexists(folder / name)]
    if taken:
        raise NoughtsError(
            f"{folder} already has {', '.join(taken)}. Nothing was changed. Choose a new folder."
        )
    try:
        write_into(folder, files)
        if game:
            _keep_only(game, folder / "params.yaml")
        git = Repository(folder).git
        git("init", "--quiet")
        git("add", "--force", "--", *own)
        git("commit", "--quiet", "--message", FIRST_COMMIT)
    except BaseException:
        for made in (folder / name for name in (*own, *_CLAIMED)):
            if made.is_dir():
                shutil.rmtree(made)
            made.unlink(missing_ok=True)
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
