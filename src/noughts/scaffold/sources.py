"""The files of a project, and where they come from: a checkout, or a wheel."""

import io
from collections.abc import Mapping
from pathlib import Path

from ruamel.yaml import YAML

from noughts.experiment.pin import PIN_FILE
from noughts.support.versions import PACKAGE, library_version

HERE = Path(__file__).parent
# pyproject.toml puts the checkout's files into a wheel, in this folder.
PACKED = HERE / "checkout"
FOR_THE_USER = (
    "params.yaml",
    "agents/plain_q_learner.py",
    "examples/maskable_ppo.py",
    ".dvc/config",
    ".dvc/.gitignore",
)
# `noughts upgrade` keeps these current.
FOR_THE_LIBRARY = (
    "dvc.yaml",
    ".dvc/plots/curves.json",
    "pipeline.py",
    "constraints.txt",
    "data/README.md",
    "models/README.md",
    ".dvcignore",
    ".gitattributes",
    ".gitignore",
)
_HEADING = f"""\
# A new entry in params.yaml is a new stage here, with no edit to this file.
# Every stage depends on {PIN_FILE}, which names the Noughts that runs it.
"""


def users_files() -> dict[str, bytes]:
    """Returns the files that are the user's own once the project is made, by their paths."""
    return _from_the_checkout(FOR_THE_USER) | {"README.md": (HERE / "README.md").read_bytes()}


def library_files() -> dict[str, bytes]:
    files = _from_the_checkout(FOR_THE_LIBRARY)
    files["dvc.yaml"] = _pinned(files["dvc.yaml"].decode()).encode()
    files[PIN_FILE] = f"{library_version()}\n".encode()
    return files


def write_into(folder: Path, files: Mapping[str, bytes]) -> None:
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def _from_the_checkout(paths: tuple[str, ...]) -> dict[str, bytes]:
    checkout = PACKED if PACKED.is_dir() else PACKAGE.parent.parent
    return {path: (checkout / path).read_bytes() for path in paths}


def _pinned(pipeline: str) -> str:
    """The checkout's dvc.yaml, with the pin in place of the library's folders."""
    yaml = YAML()
    yaml.indent(sequence=4, offset=2)
    yaml.width = 200
    document = yaml.load(pipeline[pipeline.index("stages:\n") :])
    for stage in document["stages"].values():
        deps = stage.get("do", stage)["deps"]
        kept = [dep for dep in deps if not dep.startswith("src/")]
        if kept != deps:
            deps[:] = [*kept, PIN_FILE]
    text = io.StringIO()
    yaml.dump(document, text)
    return _HEADING + text.getvalue()
