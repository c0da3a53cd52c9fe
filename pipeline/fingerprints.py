"""The code that each stage runs, so that it runs again when that changes, and not otherwise.

DVC's own list of dependencies is the same for all the entries of a map. So each stage depends on
one file instead, which has the hash of every module that it imports and the pin of every library.
"""

import functools
import re
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from noughts.agents.names import is_code
from noughts.games.registry import GAMES
from noughts.guests.sources import sources
from noughts.runtime.errors import NoughtsError
from noughts.runtime.files import digest
from noughts.runtime.imports import SOURCE, follow, imports_in, imports_of

PINS = "constraints.txt"
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "ruamel": "ruamel.yaml", "yaml": "pyyaml"}
_digest = functools.cache(digest)


def fingerprints(roots: Iterable[str], project: Path) -> dict[str, str]:
    """`roots` are modules, and paths that start with `./` in the project or `/` in the source."""
    modules = [root for root in roots if "/" not in root]
    files = {project / at if at[0] == "." else SOURCE / at[1:] for at in roots if "/" in at}
    files, folders = set(filter(Path.is_file, files)), [SOURCE, SOURCE.parent, project]
    for script in filter(is_code, files):
        folders.append(script.parent)
        modules += (
            imports_in(script) if script.suffix.lower() == ".py" else _imports_in_cells(script)
        )
    found, libraries = follow(modules, folders)
    users = [file for file in files | found if is_code(file) and not _is_ours(file)]
    reached = _reached_through_the_api(
        "\n".join(file.read_text("utf-8", "replace") for file in users)
    )
    more, more_libraries = follow(root for root in reached if "/" not in root)
    files |= found | more | {SOURCE / root[1:] for root in reached if "/" in root}

    used = set().union(*map(_with_requirements, libraries | more_libraries))
    hashes = {_short(file, project): _digest(file)[:16] for file in files}
    return dict(sorted(hashes.items())) | {
        name: pin for name, pin in _pins(project).items() if name in used
    }


def source_files(pattern: str) -> list[str]:
    """Roots for the package's files that are no modules."""
    files = sorted(SOURCE.glob(f"noughts/{pattern}"))
    return [f"/{file.relative_to(SOURCE).as_posix()}" for file in files]


def _imports_in_cells(notebook: Path) -> list[str]:
    with suppress(NoughtsError):
        return [name for code in sources(notebook).values() for name in imports_of(code)]
    return []  # running it will say so


def _is_ours(file: Path) -> bool:
    return file.is_relative_to(SOURCE) or file.is_relative_to(SOURCE.parent / "pipeline")


def _reached_through_the_api(code: str) -> list[str]:
    """The API loads games and agents by name, so this goes by what a user's code mentions."""
    if not re.search(r"\b(import|from) +noughts\b", code):
        return []
    if not re.search(r"\b(load_agent|grade|match|analyse|envs)\b", code):
        return ["noughts.games.game", *(f"{GAMES[g].package}.position" for g in GAMES if g in code)]
    files = [
        at
        for package in ("games", "search", "agents", "envs")
        for at in source_files(f"{package}/**/*.py")
    ]
    modules = [file[1:].removesuffix(".py").replace("/", ".") for file in files]
    return ["noughts.api", *modules, *source_files("weights/*/*")]


def _short(file: Path, project: Path) -> str:
    """With no absolute path, which would differ from clone to clone."""
    base = next(
        (base for base in (project, SOURCE.parent) if file.is_relative_to(base)), file.parent
    )
    return file.relative_to(base).as_posix()


@functools.cache
def _pins(project: Path) -> dict[str, str]:
    text = (project / PINS).read_text("utf-8") if (project / PINS).is_file() else ""
    return {
        _normal(name): pin for name, pin in re.findall(r"^([\w.-]+) *([=<>~!][^\s#]*)", text, re.M)
    }


@functools.cache
def _with_requirements(library: str) -> set[str]:
    found, waiting = set[str](), [_DISTRIBUTIONS.get(library, library)]
    while waiting:
        if (name := _normal(waiting.pop())) not in found:
            found.add(name)
            waiting += _requirements(name)
    return found


@functools.cache
def _requirements(name: str) -> list[str]:
    lines = (line for found in metadata.distributions(name=name) for line in found.requires or [])
    return [
        re.split(r"[^\w.-]", line)[0] for line in lines if "extra" not in line.partition(";")[2]
    ]


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
