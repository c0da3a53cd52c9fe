"""Finds each student's agent among all that a course platform hands over."""

import functools
import re
import shutil
import sys
import zipfile
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from noughts.agents.names import Spec, is_code
from noughts.agents.own.finding import METHODS
from noughts.agents.own.modules import adapter_file, names_used_by
from noughts.agents.store import MAX_UNPACKED_BYTES, MODEL_FILE
from noughts.datasets.readers.agent_table import is_a_table
from noughts.datasets.readers.text import visible_files
from noughts.runtime.errors import NoughtsError
from noughts.runtime.progress import notice
from noughts.runtime.text import for_a_terminal

# Canvas and Blackboard put every file in one folder, with the student's name before its own.
_PREFIXED = (
    re.compile(
        r"(?P<student>[^_]+)_(LATE_|late_)?\d{3,}_\d{3,}_(?P<name>.+?)(-\d+)?(?P<suffix>\.\w+)"
    ),
    re.compile(r".+_(?P<student>[^_]+)_attempt_[\d-]+(_(?P<name>.+))?(?P<suffix>\.\w+)"),
)
_MOODLE = re.compile(r"_\d+_assignsubmission_\w*$")
_NOT_THEIRS = {"site-packages", "node_modules", "venv"}
_NO_AGENT = re.compile(r"test|runner|setup$|conftest|__", re.IGNORECASE)


@dataclass(frozen=True)
class Student:
    name: str
    spec: Spec
    """Its text is the file's place in what was handed over."""
    problem: str | None = None
    note: str = ""


def students_in(
    handed: Path, scratch: Path, adapter: str | None, output: Path | None
) -> list[Student]:
    """A folder, a file or a zip file is one student. So are files that bear the same name."""
    folder = _unpacked(handed, scratch / "all") if handed.is_file() else handed
    files = [
        file
        for file in _files_in(folder)
        if not (output and output.resolve() in file.resolve().parents)
    ]
    while len(inside := {file.relative_to(folder).parts[0] for file in files}) == 1:
        only = folder / inside.pop()
        if only.is_file() or any(is_code(file) for file in files if file.parent == only):
            break
        folder = only
    wanted = names_used_by(adapter_file(adapter)) if adapter else list(METHODS)
    loose = [file for file in files if file.parent == folder and is_code(file)]
    groups: dict[str, dict[Path, Path]] = defaultdict(dict)
    for file in files:
        top = folder / file.relative_to(folder).parts[0]
        if named := next(
            filter(None, (form.fullmatch(file.name) for form in _PREFIXED if top == file)), None
        ):
            # Under its own name, so that the student's other files can import it.
            copy = (
                scratch
                / "named"
                / named["student"]
                / f"{named['name'] or 'notes'}{named['suffix']}"
            )
            copy.parent.mkdir(parents=True, exist_ok=True)
            groups[named["student"]][shutil.copyfile(file, copy)] = file
        elif _is_imported(top, loose) and not _defines(file, wanted):
            continue
        elif top != file:
            groups[_MOODLE.sub("", top.name)][file] = file
        elif file.suffix.lower() == ".zip" or _may_be_an_agent(file):
            groups[file.name if file.stem in groups else file.stem][file] = file
        else:
            notice(for_a_terminal(f"Passed over {file.name}, which is no agent."))
    if not groups:
        raise NoughtsError(f"{handed} has no .py, .ipynb or .zip file, and no table.")

    def label(file: Path) -> str:
        return str(handed / file.relative_to(scratch / "all") if handed.is_file() else file)

    return [
        _student(
            name, {file: label(given) for file, given in own.items()}, wanted, scratch / str(at)
        )
        for at, (name, own) in enumerate(groups.items())
    ]


def _student(name: str, files: dict[Path, str], wanted: list[str], scratch: Path) -> Student:
    """`files` has the label of each."""
    first = Spec.of_file(next(iter(files.values())))
    try:
        for at, archive in enumerate([file for file in files if file.suffix.lower() == ".zip"]):
            inside = _files_in(folder := _unpacked(archive, scratch / str(at)))
            files |= {file: f"{files[archive]}/{file.relative_to(folder)}" for file in inside}
    except NoughtsError as error:
        return Student(name, first, str(error))
    candidates = [file for file in files if _may_be_an_agent(file)]
    if not candidates:
        listed = ", ".join(file.name for file in list(files)[:5])
        return Student(name, first, f"There is no .py or .ipynb file, and no table, in: {listed}")
    code = [file for file in candidates if is_code(file) and not _NO_AGENT.match(file.stem)]
    likely = [file for file in code if _defines(file, wanted)]
    best = min(
        candidates,
        key=lambda file: (
            file.name != MODEL_FILE,
            file not in likely,
            file not in code,
            _is_imported(file, likely or code),
            not (is_code(file) and "position" in _text(file)),
            len(file.parts),
            len(file.name),
        ),
    )
    others = [file.name for file in likely if file != best and not _is_imported(file, likely)]
    note = f"{best.name} was graded, and not {', '.join(others)}." if others else ""
    return Student(name, Spec(files[best], best.name, file=best), note=note)


def _files_in(folder: Path) -> list[Path]:
    files = visible_files(folder)
    return [file for file in files if _NOT_THEIRS.isdisjoint(file.relative_to(folder).parts)]


def _unpacked(archive: Path, folder: Path) -> Path:
    try:
        with zipfile.ZipFile(archive) as packed:
            if sum(part.file_size for part in packed.infolist()) > MAX_UNPACKED_BYTES:
                raise NoughtsError(f"{archive.name} unpacks to over 1 GB.")
            packed.extractall(folder)
    except (zipfile.BadZipFile, RuntimeError, OSError, EOFError, zlib.error) as error:
        raise NoughtsError(f"{archive.name} can't be unpacked: {error}") from None
    return folder


def _may_be_an_agent(file: Path) -> bool:
    return is_code(file) or file.suffix == ".npz" or is_a_table(file)


@functools.lru_cache(1024)
def _text(file: Path) -> str:
    """Searched and not parsed, so that a file with a syntax error is still found, and blamed."""
    return file.read_text("utf-8", "replace") if is_code(file) and file.is_file() else ""


def _defines(file: Path, names: list[str]) -> bool:
    return any(re.search(rf"\b(def|class) +{name}\b", _text(file)) for name in names)


def _is_imported(module: Path, by: list[Path]) -> bool:
    line = re.compile(rf"\b(from|import) +([\w.]+ *, *)*{re.escape(module.stem)}\b")
    is_a_module = module.is_dir() or module.suffix == ".py"
    hidden = module.stem in sys.stdlib_module_names
    return (
        is_a_module
        and not hidden
        and any(line.search(_text(file)) for file in by if file != module)
    )
