"""Writes all that a teacher hands out: the assignment, starter code, a handout and the grader."""

import base64
import hashlib
import io
import json
import shlex
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from noughts.classroom.assignment import ASSIGNMENT_FILE, Assignment
from noughts.classroom.pages import render
from noughts.games.registry import GAMES, GameName
from noughts.guests.sources import ADAPTERS, adapter_file
from noughts.support.errors import NoughtsError
from noughts.support.files import atomic, write_json
from noughts.support.versions import PACKAGE, library_version

WRITTEN = ".written.json"
"""The digest of each file as we wrote it, by which a teacher's edits are told from ours."""
# What grading takes. The rest of Noughts' requirements are for training and tracking.
GRADER_NEEDS = (
    "filelock",
    "jinja2",
    "nbformat",
    "numpy>=2",
    "platformdirs",
    "psutil",
    "py-landlock; sys_platform == 'linux'",
    "pydantic>=2.10",
    "pyseccomp; sys_platform == 'linux'",
    "ruamel.yaml",
    "typer",
)
UNSOLVED_GAMES_NEED = ("numba>=0.62,<0.69",)
_NOT_FOR_GRADING = ("__pycache__", "weights", "scaffold", "web")


def write_kit(folder: Path, game: GameName | None, adapter: str | None) -> list[str]:
    """Writes the kit into a folder, and gives sentences that say what was written."""
    _write_assignment(folder, game, adapter)
    assignment = Assignment.read(folder / ASSIGNMENT_FILE)
    kit = _Kit(folder)
    wheel = f"noughts-{library_version()}-py3-none-any.whl"
    starter = Path(assignment.file_name or "agent.py").name
    values = {"assignment": assignment, "file": starter, "wheel": wheel, "quote": shlex.quote}
    values["solved"] = GAMES[assignment.game].solved

    for_both = {ASSIGNMENT_FILE: kit.read(ASSIGNMENT_FILE)} | _adapter_in(folder, assignment)
    for_both[wheel] = kit.write(wheel, _grader_wheel(assignment.game))
    handout = {
        starter: kit.write(starter, _starter(starter, render("starter.py.txt", **values))),
        "handout.md": kit.write("handout.md", render("handout.md", **values).encode()),
    }
    autograder = {
        name: kit.write(f"autograder/{name}", render(name, **values).encode(), is_a_program=True)
        for name in ("setup.sh", "run_autograder")
    }
    kit.write("handout.zip", _zipped(for_both | handout))
    kit.write("autograder.zip", _zipped(for_both | autograder | {starter: handout[starter]}))
    kept = [f"You have edited {name}, so it was kept as it is." for name in kit.kept]
    return [
        *kept,
        f"Give your students {folder / 'handout.zip'}. It holds {', '.join(for_both | handout)}.",
        f"For Gradescope, upload {folder / 'autograder.zip'}.",
        f"After you edit {folder / ASSIGNMENT_FILE} or another file there, run this command again.",
    ]


class _Kit:
    """A folder in which only our own files, unedited, are ever replaced."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._written: dict[str, str] = {}
        with suppress(OSError, ValueError, TypeError):
            self._written = dict(json.loads(self.read(WRITTEN)))
        self.kept: list[str] = []

    def read(self, name: str) -> bytes:
        return (self._folder / name).read_bytes()

    def write(self, name: str, content: bytes, *, is_a_program: bool = False) -> bytes:
        """Writes a file unless the teacher has edited it, and gives what it holds afterwards."""
        path = self._folder / name
        ours = _digest(content), self._written.get(name)
        if path.exists() and _digest(self.read(name)) not in ours:
            self.kept.append(name)
            return self.read(name)
        with atomic(path) as spare:
            spare.write_bytes(content)
            if is_a_program:
                spare.chmod(0o755)
        self._written[name] = _digest(content)
        write_json(self._folder / WRITTEN, self._written)
        return content


def _write_assignment(folder: Path, game: GameName | None, adapter: str | None) -> None:
    path = folder / ASSIGNMENT_FILE
    if folder.is_file():
        raise NoughtsError(f"{folder} is a file. Choose a folder.")
    if path.exists():
        if game or adapter:
            raise NoughtsError(f"{path} is already there. Set the game and the adapter in it.")
        return
    if adapter and adapter not in ADAPTERS:
        file = adapter_file(adapter)
        adapter = file.name
        _Kit(folder).write(adapter, file.read_bytes())
    if adapter and adapter not in ADAPTERS:
        # A file's name is quoted, so that YAML reads it as it is.
        adapter_in_yaml: str | None = json.dumps(adapter)
    else:
        adapter_in_yaml = adapter
    game = game or "tictactoe"
    text = render(
        ASSIGNMENT_FILE,
        game=game,
        file="tictactoe.py" if adapter == "cs50" else "agent.py",
        adapter=adapter_in_yaml,
        solved=GAMES[game].solved,
        metrics=Assignment(game=game).metrics,
    )
    _Kit(folder).write(ASSIGNMENT_FILE, text.encode())


def _adapter_in(folder: Path, assignment: Assignment) -> dict[str, bytes]:
    if assignment.adapter is None or assignment.adapter in ADAPTERS:
        return {}
    file = Path(assignment.adapter)
    if file.parent != folder.resolve():
        raise NoughtsError(f"Students need the adapter too. Put {file.name} into {folder}.")
    return {file.name: file.read_bytes()}


def _starter(name: str, code: str) -> bytes:
    if not name.lower().endswith(".ipynb"):
        return code.encode()
    import nbformat

    cell = nbformat.v4.new_code_cell(code, id="starter")  # type: ignore[no-untyped-call]
    notebook = nbformat.v4.new_notebook(cells=[cell])  # type: ignore[no-untyped-call]
    return str(nbformat.writes(notebook)).encode()  # type: ignore[no-untyped-call]


def _grader_wheel(game: GameName) -> bytes:
    """This very copy of Noughts, as a package that asks for only what grading needs."""
    version = library_version()
    needs = GRADER_NEEDS if GAMES[game].solved else GRADER_NEEDS + UNSOLVED_GAMES_NEED
    files = {
        file.relative_to(PACKAGE.parent).as_posix(): file.read_bytes()
        for file in sorted(PACKAGE.rglob("*"))
        if file.is_file() and set(file.relative_to(PACKAGE).parts).isdisjoint(_NOT_FOR_GRADING)
    }
    about = f"noughts-{version}.dist-info"
    heading = ["Metadata-Version: 2.1", "Name: noughts", f"Version: {version}", "License: MIT"]
    texts = {
        "METADATA": [
            *heading,
            "Requires-Python: >=3.11",
            *(f"Requires-Dist: {line}" for line in needs),
        ],
        "WHEEL": ["Wheel-Version: 1.0", "Root-Is-Purelib: true", "Tag: py3-none-any"],
        "entry_points.txt": ["[console_scripts]", "noughts = noughts.cli.app:main"],
    }
    files |= {f"{about}/{name}": "\n".join([*lines, ""]).encode() for name, lines in texts.items()}
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{about}/RECORD"] = "".join([*record, f"{about}/RECORD,,\n"]).encode()
    return _zipped(files)


def _zipped(files: Mapping[str, bytes]) -> bytes:
    """Zips the files with no dates, so that the same files give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            mode = 0o100755 if content.startswith(b"#!") else 0o100644
            # A zip file keeps the Unix mode in the upper 16 bits.
            entry.external_attr = mode << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _digest(content: bytes) -> str:
    """Hashes the bytes, in the form that a wheel's RECORD has."""
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
