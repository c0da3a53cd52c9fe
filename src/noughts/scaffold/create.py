"""Makes a project from the same files that the checkout uses."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from noughts.core.errors import NoughtsError

HERE = Path(__file__).parent
PACKAGE = HERE.parent
# pyproject.toml puts these into a wheel, in this folder.
PACKED = HERE / "checkout"
FROM_CHECKOUT = (
    *("agents", "pipeline", "dvc.yaml", "params.yaml", "LICENSE"),
    *(".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitattributes", ".gitignore"),
)
# Git, DVC or a stage would write into these later.
_CLAIMED = (".git", ".noughts", "data", "models", "reports", "dvc.lock", "mlflow.db", "mlartifacts")
_IDENTITY = {"user.name": "Noughts", "user.email": "noughts@localhost"}


def create_project(folder: Path, *, small: bool) -> None:
    if shutil.which("git") is None:
        raise NoughtsError("DVC needs git, which is not installed.")
    if folder.exists() and not folder.is_dir():
        raise NoughtsError(f"{folder} is a file. Choose a new folder.")
    files = dict(_files(small))
    names = sorted({path.parts[0] for path in files} | set(_CLAIMED))
    if taken := [name for name in names if os.path.lexists(folder / name)]:
        raise NoughtsError(
            f"{folder} already has {', '.join(taken)}. Nothing was changed. Choose a new folder."
        )
    try:
        for path, source in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            # The content alone, since an install may be read-only.
            shutil.copyfile(source, folder / path)
        (folder / ".noughts").mkdir()
        (folder / ".noughts" / "python").write_text(sys.executable, encoding="utf-8")
        _commit(folder, sorted({path.parts[0] for path in files}))
    except BaseException:
        for made in (folder / name for name in names):
            shutil.rmtree(made) if made.is_dir() else made.unlink(missing_ok=True)
        raise


def _files(small: bool) -> Iterator[tuple[Path, Path]]:
    """Each file's place in the project, and where it comes from."""
    checkout = PACKED if PACKED.is_dir() else PACKAGE.parent.parent
    sources = {Path(name): checkout / name for name in FROM_CHECKOUT}
    sources |= {Path("src/noughts"): PACKAGE, Path("README.md"): HERE / "README.md"}
    sources |= {Path("params.yaml"): HERE / "small.yaml"} if small else {}
    for place, source in sources.items():
        if not source.is_dir():
            yield place, source
        for file in source.rglob("*"):
            inside = file.relative_to(source)
            is_packed = source == PACKAGE and file.is_relative_to(PACKED)
            if file.is_file() and "__pycache__" not in inside.parts and not is_packed:
                yield place / inside, file


def _commit(folder: Path, names: list[str]) -> None:
    # Inside a git hook, these variables would point at another repository.
    elsewhere = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    environment = {key: value for key, value in os.environ.items() if key not in elsewhere}

    def git(*words: str, check: bool = True) -> str:
        done = subprocess.run(
            ["git", *words], cwd=folder, env=environment, capture_output=True, text=True
        )
        if check and done.returncode:
            raise NoughtsError(f"git failed, so nothing was made: {done.stderr.strip()}")
        return done.stdout.strip()

    git("init", "--quiet")
    git("add", "--force", "--", *names)
    unset = [key for key in _IDENTITY if not git("config", key, check=False)]
    stand_ins = [word for key in unset for word in ("-c", f"{key}={_IDENTITY[key]}")]
    git(*stand_ins, "commit", "--quiet", "--message", "Start a Noughts project")
