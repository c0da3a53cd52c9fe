"""Reads whose work a file is from the name that a course platform gave it.

docs/platforms.md shows each scheme, and names its source.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from noughts.agents.names import is_code
from noughts.classroom.archives import is_zip
from noughts.classroom.downloads import Entry, printable
from noughts.classroom.file_kinds import SAMPLE_BYTES, text_of
from noughts.support.errors import NoughtsError

GRADESCOPE_METADATA = "submission_metadata.yml"
MAX_METADATA_BYTES = 500_000_000

_MOODLE = re.compile(
    r"(?P<student>.+?)(_(?P<id>\d+))?_assignsubmission_[a-z]*(_(?P<name>.*))?", re.DOTALL
)
_BLACKBOARD = re.compile(
    r"(?P<who>.+_.+?)_attempt_(?P<time>\d{4}(-\d\d){2,5})(_(?P<name>.+)|(?P<suffix>\.\w+))",
    re.DOTALL,
)
_CANVAS_FILE = r"_((?P<upload>\d{3,})_(?P<name>.+)|(?P<page>(text|link)\.html))"
_CANVAS = re.compile(
    r"(?P<student>.+?)_(?P<late>LATE_|late_)?(?P<id>\d{3,})" + _CANVAS_FILE, re.DOTALL
)
_ANONYMOUS_CANVAS = re.compile(
    r"(?P<late>LATE_)?(?P<student>anon_(?P<id>[A-Za-z0-9]{5}))" + _CANVAS_FILE, re.DOTALL
)

Tops = Mapping[str, list[Entry]]
"""Each name in the class's folder, with the entries at or under it."""


@dataclass
class Attempt:
    """What one student sent at one time."""

    student: str
    id: str
    place: str
    """The name of its folder, or of its first file."""
    files: dict[PurePosixPath, Entry]
    """By the path that each has in the student's copy."""
    late: bool | None = None
    time: datetime | None = None
    notes: list[str] = field(default_factory=list)


def is_a_platforms(name: str) -> bool:
    """Whether Moodle, Blackboard or Canvas named that file or folder."""
    return any(one.fullmatch(name) for one in (_MOODLE, _BLACKBOARD, _ANONYMOUS_CANVAS, _CANVAS))


def is_moodles(name: str) -> bool:
    return _MOODLE.fullmatch(name) is not None


def id_in(path: str) -> str:
    """The id that Moodle or Canvas put in a path, or nothing."""
    for name in re.split(r"[/\\]", path):
        if named := _MOODLE.fullmatch(name) or _canvas_name(name):
            return named["id"] or ""
    return ""


def is_a_folder(entries: list[Entry]) -> bool:
    return entries[0].kind == "folder" or len(entries[-1].path.parts) > 1


def files_under(name: str, entries: list[Entry]) -> dict[PurePosixPath, Entry]:
    return {entry.path.relative_to(name): entry for entry in entries}


def take_attempts(
    tops: dict[str, list[Entry]], folder: str, file_name: str | None
) -> list[Attempt]:
    """Removes from `tops` all that a platform named, and returns it as attempts."""
    attempts = _take_gradescope(tops)
    attempts += _take_moodle(tops)
    attempts += _take_blackboard(tops)
    attempts += _take_canvas(tops, file_name)
    attempts += _take_repositories(tops, folder)
    return attempts


def _take_moodle(tops: dict[str, list[Entry]]) -> list[Attempt]:
    attempts: dict[tuple[str, str], Attempt] = {}
    for top in list(tops):
        named = _MOODLE.fullmatch(top)
        if not named:
            continue
        entries = tops.pop(top)
        if is_a_folder(entries):
            files = files_under(top, entries)
        else:
            files = {_own_name(named["name"] or top): entries[0]}
        # Uploaded files and online text come separately.
        student, number = named["student"], named["id"] or ""
        attempt = attempts.setdefault((student, number), Attempt(student, number, top, {}))
        attempt.files |= files
    return list(attempts.values())


def _take_blackboard(tops: dict[str, list[Entry]]) -> list[Attempt]:
    attempts: dict[tuple[str, str], Attempt] = {}
    usernames = {}
    for top in list(tops):
        named = _BLACKBOARD.fullmatch(top)
        if not named or is_a_folder(tops[top]):
            continue
        entry = tops.pop(top)[0]
        who, time = named["who"], named["time"]
        attempt = attempts.setdefault((who, time), Attempt(who, "", top, {}, time=_time(time)))
        if named["suffix"] != ".txt":
            attempt.files[_own_name(named["name"] or f"attempt{named['suffix']}")] = entry
            attempt.place = top
        elif username := _username_in_receipt(entry, who):
            usernames[who] = username
    # Titles and usernames both have underscores. With no receipt, the title is what all share.
    title = _shared_start([who for who, _ in attempts], "_")
    if usernames:
        who, username = list(usernames.items())[-1]
        title = who.removesuffix(username)
    for (who, _), attempt in attempts.items():
        attempt.student = attempt.id = usernames.get(who) or who.removeprefix(title)
    return list(attempts.values())


def _username_in_receipt(receipt: Entry, who: str) -> str:
    """Reads the username from a receipt, whose first line is such as "Name: Jo Doe (jo_doe)"."""
    first_line = text_of(receipt, SAMPLE_BYTES).partition("\n")[0].strip()
    found = re.search(r"\(([^()]+)\)$", first_line)
    return found[1] if found and who.endswith(f"_{found[1]}") else ""


def _take_canvas(tops: dict[str, list[Entry]], file_name: str | None) -> list[Attempt]:
    uploads = defaultdict(list)
    for top in list(tops):
        named = _canvas_name(top)
        if named and not is_a_folder(tops[top]):
            uploads[named["id"]].append((named, tops.pop(top)[0]))
    attempts = []
    for number, files in uploads.items():
        files.sort(key=lambda file: int(file[0]["upload"] or 0))
        last = files[-1][0]
        attempt = Attempt(last["student"], number, last.string, {}, late=bool(last["late"]))
        for named, entry in files:
            _add_canvas_file(attempt, named["name"] or named["page"], entry, file_name)
        attempts.append(attempt)
    return attempts


def _add_canvas_file(attempt: Attempt, name: str, entry: Entry, file_name: str | None) -> None:
    """Canvas calls a second upload of agent.py "agent-1.py", which no other file could import."""
    uploaded = _own_name(name)
    own = _own_name(re.sub(r"(?<=.)-\d+(\.\w+)$", r"\1", name))
    if name.casefold() == (file_name or "").casefold():
        own = uploaded
    if not is_code(name) and not is_zip(uploaded):
        # The number may be the student's own, as in weights-2.txt.
        attempt.files[uploaded] = entry
    elif own in attempt.files:
        earlier = attempt.files[own].path.name
        attempt.notes.append(f"A later upload of {printable(own)} replaces {printable(earlier)}.")
    attempt.files[own] = entry


def _canvas_name(name: str) -> re.Match[str] | None:
    return _ANONYMOUS_CANVAS.fullmatch(name) or _CANVAS.fullmatch(name)


def _take_gradescope(tops: dict[str, list[Entry]]) -> list[Attempt]:
    if GRADESCOPE_METADATA not in tops:
        return []
    attempts = []
    for top, details in _read_metadata(tops.pop(GRADESCOPE_METADATA)[0]).items():
        people = details.get(":submitters") if isinstance(details, dict) else None
        is_well_formed = isinstance(people, list) and all(isinstance(one, dict) for one in people)
        if top not in tops or not people or not is_well_formed or not is_a_folder(tops[top]):
            continue
        files = files_under(top, tops.pop(top))
        attempt = Attempt(top, "", top, files, time=_time(str(details.get(":created_at"))))
        for person in people:
            email = str(person.get(":email") or "")
            student = str(person.get(":name") or email or top)
            notes = [f"This is the work of a team of {len(people)}."] if len(people) > 1 else []
            number = str(person.get(":sid") or email)
            attempts.append(replace(attempt, student=student, id=number, notes=notes))
    return attempts


def _read_metadata(entry: Entry) -> dict[str, Any]:
    # Some exports have a mark for the end of a document between two submissions.
    text = re.sub(r"(?m)^(---|\.\.\.)[ \r]*$", "", text_of(entry, MAX_METADATA_BYTES))
    try:
        # This loader leaves every value a string, so an id keeps its leading zeros.
        metadata = YAML(typ="base").load(text)
    except (YAMLError, RecursionError):
        metadata = None
    if not isinstance(metadata, dict):
        raise NoughtsError(
            f"{GRADESCOPE_METADATA} can't be read. Export the submissions again, or remove it "
            "to grade the folders under their numbers."
        )
    return metadata


def _take_repositories(tops: dict[str, list[Entry]], folder: str) -> list[Attempt]:
    """GitHub Classroom calls them TITLE-USERNAME, and clones them into TITLE-submissions."""
    folders = [top for top, entries in tops.items() if is_a_folder(entries)]
    title = folder.removesuffix("submissions")
    names = [top for top in folders if folder.endswith("-submissions") and top.startswith(title)]
    if not names:
        names = [top for top in folders if is_a_repository(tops[top])]
        title = _shared_start(names, "-") if len(names) > 1 else ""
    attempts = []
    for top in names:
        username = top.removeprefix(title)
        if title and username:
            attempts.append(Attempt(username, username, top, files_under(top, tops.pop(top))))
    return attempts


def is_a_repository(entries: list[Entry]) -> bool:
    return any(entry.kind == "repository" and len(entry.path.parts) == 2 for entry in entries)


def _shared_start(names: Iterable[str], separator: str) -> str:
    """What all the names start with, up to and including a separator."""
    shared = os.path.commonprefix(list(names))  # noqa: RUF071 (these are no paths)
    return shared[: shared.rfind(separator) + 1]


def _own_name(name: str) -> PurePosixPath:
    return PurePosixPath("_" if name in (".", "..") else name)


def _time(text: str) -> datetime | None:
    """Reads Blackboard's 2026-03-01-10-00-00, and Gradescope's 2026-03-01 10:00:00.5 Z."""
    day, clock = text[:10], text[11:]
    clock = clock[:8].replace("-", ":") + clock[8:].replace(" ", "").replace("UTC", "Z")
    with suppress(ValueError):
        return datetime.fromisoformat(f"{day}T{clock or '00'}")
    return None
