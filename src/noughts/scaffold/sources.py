"""The files of a project, and where they come from: a checkout, or a wheel."""

import shutil
from collections.abc import Iterable
from pathlib import Path

HERE = Path(__file__).parent
PACKAGE = HERE.parent
# hatch_build.py puts the checkout's files into a wheel, in this folder.
PACKED = HERE / "checkout"
FOR_THE_USER = ("agents", "examples", "params.yaml", "LICENSE", ".dvc/config", ".dvc/.gitignore")
# `noughts upgrade` keeps these current, as it does the package.
FOR_THE_LIBRARY = (
    *("pipeline.py", "dvc.yaml", "constraints.txt", "data/README.md", "models/README.md"),
    *(".dvcignore", ".gitattributes", ".gitignore"),
)


def library_files() -> dict[Path, Path]:
    package = _inside(Path("src/noughts"), PACKAGE)
    return files(FOR_THE_LIBRARY) | {
        at: file for at, file in package.items() if PACKED not in file.parents
    }


def files(names: Iterable[str]) -> dict[Path, Path]:
    """Each file's place in the project, and where it comes from."""
    checkout = PACKED if PACKED.is_dir() else PACKAGE.parent.parent
    return {at: file for name in names for at, file in _inside(Path(name), checkout / name).items()}


def _inside(place: Path, source: Path) -> dict[Path, Path]:
    found = {place / file.relative_to(source): file for file in (source, *source.rglob("*"))}
    return {
        at: file for at, file in found.items() if file.is_file() and "__pycache__" not in at.parts
    }


def copy_into(folder: Path, sources: dict[Path, Path]) -> None:
    for path, source in sources.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        # The content alone, since an install may be read-only.
        shutil.copyfile(source, folder / path)
