"""Finds the class in a download: inside any wrapper folders, and without our own results."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from noughts.agents.names import is_code
from noughts.classroom.archives import is_zip
from noughts.classroom.downloads import Entry, entries_in, printable
from noughts.classroom.file_kinds import Code, is_a_table, is_an_adapter, source_of
from noughts.classroom.loose_files import DATA_FOLDERS, may_be_an_agent
from noughts.classroom.platforms import (
    GRADESCOPE_METADATA,
    Tops,
    is_a_folder,
    is_a_platforms,
    is_a_repository,
    is_moodles,
)
from noughts.support.progress import notice

_OUR_SHEETS = {"grades.csv", "canvas.csv", "moodle.csv", "blackboard.csv"}
_RESULTS = {".csv", ".html", ".json", ".ods", ".tsv", ".xls", ".xlsx"}
_PARTS_OF_A_PROJECT = {"agents", "code", "docs", "lib", "src", "test", "tests", *DATA_FOLDERS}
_USUAL_FILES = {"agent.py", "tictactoe.py"}


def class_in(
    handed: Path, wanted: Sequence[str], out: Path | None, file_name: str | None
) -> tuple[Path, dict[str, list[Entry]]]:
    """The folder that holds the students, and what is in it, with paths that start there."""
    entries = _without_our_results(entries_in(handed), handed, out)
    folder = handed
    tops = _by_top(entries)
    while only := _only_folder(tops, wanted):
        inner = _by_top([_one_level_down(entry) for entry in tops[only]])
        outer_name = folder.resolve().name.removesuffix(".zip")
        if not _is_a_wrapper(only, tops[only], inner, outer_name, wanted, file_name):
            _say_if_in_doubt(folder / only, inner, wanted)
            break
        for other in sorted(tops.keys() - {only}):
            notice(f"Passed over {printable(other)}, which is no agent.")
        folder /= only
        tops = inner
    return folder, tops


def _by_top(entries: list[Entry]) -> dict[str, list[Entry]]:
    tops = defaultdict(list)
    for entry in entries:
        is_our_own_git = entry.kind == "repository" and len(entry.path.parts) == 1
        if entry.path.parts and not is_our_own_git:
            tops[entry.path.parts[0]].append(entry)
    return dict(tops)


def _one_level_down(entry: Entry) -> Entry:
    return replace(entry, path=PurePosixPath(*entry.path.parts[1:]))


def _only_folder(tops: Tops, wanted: Sequence[str]) -> str | None:
    """The one folder, if nothing beside it could be a student."""
    folders = [top for top, entries in tops.items() if is_a_folder(entries)]
    if len(folders) != 1 or GRADESCOPE_METADATA in tops:
        return None
    if any(map(is_a_platforms, tops.keys() - folders)) or _loose_agents(tops, wanted):
        return None
    return folders[0]


def _loose_agents(tops: Tops, wanted: Sequence[str]) -> list[Entry]:
    agents = []
    for top, entries in tops.items():
        if is_a_folder(entries) or not may_be_an_agent(entries[0]):
            continue
        if not (is_code(top) and is_an_adapter(top, source_of(entries[0]), wanted)):
            agents.append(entries[0])
    return agents


def _is_a_wrapper(
    name: str,
    entries: list[Entry],
    inner: Tops,
    outer_name: str,
    wanted: Sequence[str],
    file_name: str | None,
) -> bool:
    """Whether the only folder holds the class, and is not the work of a class of one."""
    if is_moodles(name):
        return False
    if GRADESCOPE_METADATA in inner or any(map(is_a_platforms, inner)):
        return True
    usual = _USUAL_FILES | {(file_name or "").casefold()}
    if is_a_repository(entries) or any(top.casefold() in usual for top in inner):
        return False
    loose = _loose_agents(inner, wanted)
    folders = [top for top in inner if is_a_folder(inner[top])]
    bundles = [top for top in folders if top.lower() not in _PARTS_OF_A_PROJECT]
    zips = [entry for entry in loose if is_zip(entry.path)]
    if len(bundles) + len(zips) > 1:
        return True
    if len(bundles) < len(folders):
        return False
    # Zipping a folder, or unzipping into one, repeats its name.
    if name == outer_name and inner:
        return True
    return len(loose) == len(zips) and len(bundles) + len(zips) == 1


def _say_if_in_doubt(folder: Path, inner: Tops, wanted: Sequence[str]) -> None:
    """Warns if the only folder has several agents, since it may then hold a whole class."""
    code = [entry for entries in inner.values() for entry in entries if is_code(entry.path.name)]
    agents = [entry for entry in code if Code.of(source_of(entry)).defines(wanted)]
    if len(agents) > 1 and not is_moodles(folder.name):
        notice(
            f"{printable(folder)} is taken as one student. If it holds the class, give that folder."
        )


def _without_our_results(entries: list[Entry], handed: Path, out: Path | None) -> list[Entry]:
    """Drops the pages and sheets of earlier runs, and the folders that hold nothing else."""
    places = {entry.path.parent for entry in entries if entry.path.name == "grades.csv"}
    inside = None
    if out and out.resolve().is_relative_to(handed.resolve()):
        inside = PurePosixPath(out.resolve().relative_to(handed.resolve()).as_posix())
        places.add(inside)

    dropped = set()
    for place in places:
        held = [entry for entry in entries if entry.path.is_relative_to(place)]
        is_a_students = not place.parts or any(map(is_moodles, place.parts))
        if not is_a_students and all(map(_is_a_result, held)):
            dropped.update(held)
        elif place == inside:
            dropped.update(one for one in held if one.path.parent == place and _is_ours(one))
    kept = [entry for entry in entries if entry not in dropped]

    # A folder that only leads to the results is nobody.
    on_the_way = {folder for entry in dropped for folder in entry.path.parents}
    in_use = {
        folder for entry in kept if entry.path not in on_the_way for folder in entry.path.parents
    }
    emptied = {folder for folder in on_the_way - in_use if not is_moodles(folder.name)}
    return [entry for entry in kept if entry.path not in emptied]


def _is_ours(entry: Entry) -> bool:
    is_a_page = entry.path.suffix == ".html" and not is_a_platforms(entry.path.name)
    return is_a_page or (entry.path.name in _OUR_SHEETS and not is_a_table(entry))


def _is_a_result(entry: Entry) -> bool:
    """Whether it could be ours, or a sheet that the teacher saved beside ours."""
    if entry.kind == "folder":
        return True
    is_a_students = is_a_platforms(entry.path.name) or is_a_table(entry)
    return entry.path.suffix.lower() in _RESULTS and not is_a_students
