"""Finds each student's agent among all that a course platform hands over."""

import functools
import os
import re
import shutil
import sys
import zipfile
import zlib
from collections import Counter, defaultdict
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
_CANVAS = re.compile(
    r"(?P<student>.+?)_(LATE_|late_)?(?P<id>\d{3,})_\d{3,}_(?P<name>.+?)(-\d+)?(?P<suffix>\.\w+)"
)
_BLACKBOARD = re.compile(r"(?P<student>.+_.+?)_attempt_[\d-]+(_(?P<name>.+))?(?P<suffix>\.\w+)")
_MOODLE = re.compile(r"(?P<student>.+?)(_(?P<id>\d+)_assignsubmission_\w*)?")
_NOT_THEIRS = {"site-packages", "node_modules", "venv"}
_NO_AGENT = re.compile(r"test|runner|setup$|conftest|__", re.IGNORECASE)


@dataclass(frozen=True)
class Student:
    name: str
    spec: Spec
    """Its text is the file's place in what was handed over."""
    problem: str | None = None
    others: tuple[Spec, ...] = ()
    """Their other files that look like an agent, the likeliest first."""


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
    groups = _by_student(files, folder, wanted, scratch / "named")
    if not groups:
        raise NoughtsError(f"{handed} has no .py, .ipynb or .zip file, and no table.")

    def label(file: Path) -> str:
        return str(handed / file.relative_to(scratch / "all") if handed.is_file() else file)

    namesakes = Counter(name for name, _ in groups)
    return [
        _student(
            f"{name} ({number})" if number and namesakes[name] > 1 else name,
            {file: label(given) for file, given in own.items()},
            wanted,
            scratch / str(at),
        )
        for at, ((name, number), own) in enumerate(groups.items())
    ]


def _by_student(
    files: list[Path], folder: Path, wanted: list[str], scratch: Path
) -> dict[tuple[str, str | None], dict[Path, Path]]:
    """For each name and id on the platform: the files to run, and what they were handed in as."""
    loose = [file for file in files if file.parent == folder]
    attempts = filter(None, (_BLACKBOARD.fullmatch(file.name) for file in loose))
    shared = os.path.commonprefix([one["student"] for one in attempts])  # noqa: RUF071 (no paths)
    assignment = re.sub(r"[^_]*$", "", shared)
    code = list(filter(is_code, loose))
    groups: dict[tuple[str, str | None], dict[Path, Path]] = defaultdict(dict)
    for file in files:
        top = folder / file.relative_to(folder).parts[0]
        named = top == file and (_BLACKBOARD.fullmatch(file.name) or _CANVAS.fullmatch(file.name))
        if named:
            name, number = named["student"].removeprefix(assignment), named.groupdict().get("id")
            # Under its own name, so that the student's other files can import it.
            copy = scratch / f"{name}_{number}" / f"{named['name'] or 'notes'}{named['suffix']}"
            copy.parent.mkdir(parents=True, exist_ok=True)
            groups[name, number][shutil.copyfile(file, copy)] = file
        elif _is_imported(top, code) and not _defines(file, wanted):
            continue
        elif top != file and (named := _MOODLE.fullmatch(top.name)):
            groups[named["student"], named["id"]][file] = file
        elif file.suffix.lower() == ".zip" or _may_be_an_agent(file):
            groups[file.name if (file.stem, None) in groups else file.stem, None][file] = file
        else:
            notice(for_a_terminal(f"Passed over {file.name}, which is no agent."))
    return groups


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
    best, *rest = sorted(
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
    others = [file for file in rest if file in likely and not _is_imported(file, likely)]
    specs = [Spec(files[file], file.name, file=file) for file in (best, *others)]
    return Student(name, specs[0], others=tuple(specs[1:]))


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
