"""Tells what a handed-in file is from its text, without running it.

Code is searched and not parsed, so that a file with a syntax error is still found, and blamed.
"""

import json
import re
import sys
import zipfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from noughts.classroom.archives import MAX_BYTES
from noughts.classroom.downloads import SIGNS_OF_DAMAGE, Entry

SAMPLE_BYTES = 20_000
HEADER_WITHIN = 30

_ARGUMENTS = {"probabilities": 1, "move": 1, "evaluate": 2}
_A_CELL = {"action", "cell", "idx", "index", "spot", "square"}
_FUNCTION = re.compile(r"\bdef +(\w+) *\(([^)]{0,500})")
_IMPORT = re.compile(
    r"(?m)(?:^|[;:])[ \t]{0,40}(?:from +([\w.]+) +)?import +(\([^)]{0,2000}|[^#;\n]+)"
)
_TABLE_HEADER = {"board", *(f"p{cell}" for cell in range(9))}
_BOARD = re.compile(r"[xo._012-]{9}|[012]{1,9}(\.0)?")
_SHEET_NAME = re.compile(r"grade|roster|marks|canvas|moodle|blackboard|^gc_|^assignment\.")
_SHEET_HEADER = re.compile(r"\b(students?|(user|sur)?name|identifier|e-?mail|grades?|marks)\b")


def text_of(entry: Entry, limit: int | None = None) -> str:
    data = entry.read() if limit is None else entry.read(limit)
    return data.decode(json.detect_encoding(data[:4]), "replace")


@dataclass(frozen=True)
class Code:
    """What a script or a notebook defines and imports."""

    functions: tuple[tuple[str, tuple[str, ...]], ...]
    """Each function's or method's name, and its parameters that have no default."""
    names: frozenset[str]
    """Those of its classes and its global variables."""
    imports: frozenset[str]
    """Dotted names that may be modules."""

    @classmethod
    def of(cls, source: str) -> "Code":
        source = re.sub(r"(?m)^[ \t]*#.*", "", source)
        functions = [(name, _required(inside)) for name, inside in _FUNCTION.findall(source)]
        classes = re.findall(r"\bclass +(\w+)", source)
        variables = re.findall(r"(?m)^(\w+) *=(?!=)", source)
        return cls(tuple(functions), frozenset(classes + variables), _imports(source))

    def mentions(self, wanted: Sequence[str]) -> bool:
        """Whether it gives one of those names to anything."""
        names = self.names.union(name for name, _ in self.functions)
        return not names.isdisjoint(wanted)

    def defines(self, wanted: Sequence[str]) -> bool:
        """Whether it has an agent's method, and not just a board's `move(cell)` or the like."""
        if set(wanted) != set(_ARGUMENTS):
            return self.mentions(wanted)
        for name, parameters in self.functions:
            is_a_method = parameters[:1] in (("self",), ("cls",))
            arguments = parameters[1:] if is_a_method else parameters
            is_a_boards = is_a_method and not _A_CELL.isdisjoint(arguments)
            if len(arguments) == _ARGUMENTS.get(name) and not is_a_boards:
                return True
        return False

    def takes_a_position(self) -> bool:
        alone = (("position",), ("self", "position"))
        return any(parameters in alone for _, parameters in self.functions)

    def imported(
        self, folder: PurePosixPath, files: Collection[PurePosixPath]
    ) -> set[PurePosixPath]:
        """Which of `files` it imports when it lies in `folder`. The nearest of a name counts."""
        found = set()
        for module in self.imports:
            path = module.replace(".", "/")
            places = [
                base / name
                for base in (folder, *folder.parents)
                for name in (f"{path}/__init__.py", f"{path}.py")
            ]
            present = [place for place in places if place in files]
            if present:
                found.add(present[0])
        return found


def source_of(entry: Entry) -> str:
    """A script's text, or that of a notebook's code cells."""
    text = text_of(entry)
    if entry.path.suffix.lower() != ".ipynb":
        return text
    try:
        cells = json.loads(text)["cells"]
        return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    except (ValueError, KeyError, TypeError, RecursionError):
        return text


def is_an_adapter(name: str, source: str, wanted: Sequence[str]) -> bool:
    """Whether its `move` takes a submission and a position."""
    found = re.search(r"(?m)^def move\(([^)]{0,500})", source)
    parameters = _required(found[1]) if found else ()
    if len(parameters) != 2:
        return False
    used = re.findall(rf"\b{re.escape(parameters[0])}\.(\w+)", source)
    takes_what_is_wanted = set(wanted) != set(_ARGUMENTS) and not set(wanted).isdisjoint(used)
    return parameters[0] == "submission" or name == "adapter.py" or takes_what_is_wanted


def is_a_stored_agent(entry: Entry) -> bool:
    """Whether it is a .npz file that Noughts wrote, and not just some arrays."""
    if entry.kind != "file" or entry.path.suffix.lower() != ".npz" or entry.size > MAX_BYTES:
        return False
    try:
        with entry.open() as file, zipfile.ZipFile(file) as archive:
            return "header.npy" in archive.namelist()
    except SIGNS_OF_DAMAGE:
        return False


def is_a_table(entry: Entry) -> bool:
    """Whether it has an agent table's header, or else a board and nine chances on most rows."""
    text = text_of(entry, SAMPLE_BYTES).lower()
    if "\0" in text:
        return False
    lines = [line for line in text.splitlines() if re.search(r"[\w.]", line)]
    for separator in (",", ";", "\t", r"\|", r"\s+"):
        rows = [_cells(line, separator) for line in lines[:200]]
        for row in rows[:HEADER_WITHIN]:
            if _TABLE_HEADER.issubset(re.sub(r"[\W_]", "", cell) for cell in row):
                return True
        fit = [_is_a_row_of_chances(row) for row in rows]
        # At least half of the rows must fit, counting from the first one that does.
        if any(fit) and 2 * sum(fit) >= len(fit) - fit.index(True):
            return True
    return False


def is_the_teachers(entry: Entry) -> bool:
    """Whether a file that lies among the hand-ins may hold names, marks or the assignment."""
    suffix = entry.path.suffix.lower()
    if suffix in (".html", ".ods", ".xls", ".xlsx") or _SHEET_NAME.search(entry.path.name.lower()):
        return True
    if suffix not in (".csv", ".tsv", ".txt"):
        return False
    top = text_of(entry, SAMPLE_BYTES).lower().splitlines()[:HEADER_WITHIN]
    return any(_SHEET_HEADER.search(line.replace("_", " ")) for line in top)


def _required(parameters: str) -> tuple[str, ...]:
    plain = re.sub(r"#.*|\[[^=]*?\]+", "", parameters)
    required = [part for part in plain.split(",") if "=" not in part]
    names = [part.partition(":")[0].strip() for part in required]
    return tuple(name for name in names if name.isidentifier())


def _imports(source: str) -> frozenset[str]:
    modules: set[str] = set()
    for package, listed in _IMPORT.findall(source):
        if package.partition(".")[0] in sys.stdlib_module_names:
            continue
        for name in re.findall(r"(?:^|[(,])\s*([\w.*]+)", listed):
            parts = [part for part in f"{package}.{name}".split(".") if part.isidentifier()]
            if package or (parts and parts[0] not in sys.stdlib_module_names):
                modules.update(".".join(parts[: end + 1]) for end in range(min(len(parts), 10)))
    return frozenset(modules)


def _cells(line: str, separator: str) -> list[str]:
    # A comma inside quotes is a decimal comma.
    line = re.sub(r'"(\d+),(\d[\de%-]*)"', r"\1.\2", line.strip(" "))
    return [cell.strip().strip("\"'") for cell in re.split(separator, line)]


def _is_a_row_of_chances(row: list[str]) -> bool:
    # Row numbers or an empty margin may come before the board.
    for start, cell in enumerate(row[:3]):
        chances = row[start + 1 : start + 10]
        is_a_board = _BOARD.fullmatch(re.sub(r"[ /|]", "", cell))
        if not is_a_board or len(chances) < 9 or any(row[start + 10 :]):
            continue
        try:
            numbers = [_chance(chance) for chance in chances]
        except ValueError:
            continue
        if min(numbers) >= 0 and abs(sum(numbers) - 1) < 0.1:
            return True
    return False


def _chance(cell: str) -> float:
    number = float(cell.removesuffix("%").replace(",", ".") or "0")
    return number / 100 if cell.endswith("%") else number
