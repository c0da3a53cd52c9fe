"""Finds the files in a student's copy that may be the hand-in."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path, PurePosixPath

from noughts.agents.names import is_code
from noughts.classroom.downloads import (
    MAX_READ_BYTES,
    SIGNS_OF_DAMAGE,
    Entry,
    entries_in,
    printable,
)
from noughts.classroom.file_kinds import Code, is_a_stored_agent, is_a_table, source_of
from noughts.classroom.students import HandIn
from noughts.support.errors import NoughtsError

NEARLY_ALL = 0.8
LISTED = 5

_TEST_OR_RUNNER = re.compile(
    r"tests?([\W\d_].*)?|.*_tests?|(.*_)?runner([\W\d_].*)?|setup|conftest|__main__", re.IGNORECASE
)


def candidates(
    folder: Path, wanted: Sequence[str], file_name: str | None, starters: Collection[str] = ()
) -> list[Path]:
    """The files that may be the hand-in, likeliest first. Two or more are real rivals.

    `wanted` has the names that an agent's file defines, and `starters` is from `starter_digests`.
    """
    files = [entry for entry in entries_in(folder) if entry.kind == "file"]
    files.sort(key=lambda entry: (len(entry.path.parts), len(entry.path.name)))
    code = [entry for entry in files if is_code(entry.path.name)]
    given = {entry for entry in code if starters and _digest(entry.read()) in starters}

    name = PurePosixPath(file_name or "").name.casefold()
    named = [entry for entry in files if entry.path.name.casefold() == name]
    own_named = [entry for entry in named if entry not in given]
    found = own_named or named or _among_code(code, given, wanted)
    if given.issuperset(code) and not named:
        found = _among_data(files) or found
    # Loading any other .npz file says what is wrong with it.
    found = found or [entry for entry in files if entry.path.suffix.lower() == ".npz"]
    if not found:
        raise NoughtsError(_nothing_in(files))
    return [folder / entry.path for entry in _without_twins(found)]


def starter_digests(hand_ins: Iterable[HandIn]) -> set[str]:
    """The digests of the code that the class was given.

    That is what nearly every hand-in has, and most have beside code of their own. The second test
    keeps an answer that everybody shares from being taken for a starter file.
    """
    # The members of a team share one hand-in.
    distinct = {hand_in.label: hand_in for hand_in in hand_ins}
    digests = [found for found in map(_code_digests, distinct.values()) if found]
    counts = Counter(digest for found in digests for digest in found)
    shared = {digest for digest, count in counts.items() if count >= NEARLY_ALL * len(digests)}
    with_own_code = [found for found in digests if found - shared]
    return shared if len(with_own_code) >= max(2, len(digests) / 2) else set()


def _among_code(files: list[Entry], given: set[Entry], wanted: Sequence[str]) -> list[Entry]:
    code = {entry: Code.of(source_of(entry)) for entry in files}
    paths = {entry.path for entry in files}
    imports = {entry: code[entry].imported(entry.path.parent, paths) for entry in files}

    proper = [entry for entry in files if not _is_a_test_or_runner(entry.path)]
    own = [entry for entry in proper if entry not in given]
    own_paths = {entry.path for entry in own}
    agents = [entry for entry in proper if code[entry].defines(wanted)]
    best_first = [
        [entry for entry in agents if entry not in given],
        # A starter file may hold the method, and leave the thinking to the student's module.
        [entry for entry in agents if imports[entry] & own_paths],
        [entry for entry in own if "move" in wanted and code[entry].takes_a_position()],
        [entry for entry in own if code[entry].mentions(wanted)],
        [entry for entry in files if entry not in given and code[entry].defines(wanted)],
        agents,
        [entry for entry in own if entry.size],
        proper,
        files,
    ]
    rivals = next((group for group in best_first if group), [])
    helpers = {path for entry in rivals for path in imports[entry] if path != entry.path}
    # Files that import each other in a ring are all kept.
    return [entry for entry in rivals if entry.path not in helpers] or rivals


def _among_data(files: list[Entry]) -> list[Entry]:
    agents = [entry for entry in files if is_a_stored_agent(entry)]
    agents += [entry for entry in files if not is_code(entry.path.name) and is_a_table(entry)]
    return agents


def _is_a_test_or_runner(path: PurePosixPath) -> bool:
    in_tests = not {"test", "tests"}.isdisjoint(path.parent.parts)
    return in_tests or _TEST_OR_RUNNER.fullmatch(path.stem) is not None


def _without_twins(files: list[Entry]) -> list[Entry]:
    """Drops each file that has the bytes of an earlier one beside it, and so plays alike."""
    first: dict[tuple[PurePosixPath, int, str], Entry] = {}
    for entry in files:
        first.setdefault((entry.path.parent, entry.size, _digest(entry.read())), entry)
    return list(first.values())


def _nothing_in(files: list[Entry]) -> str:
    if not files:
        return "There is no file in the hand-in. Ask for it again."
    listed = ", ".join(printable(entry.path) for entry in files[:LISTED])
    if len(files) > LISTED:
        listed += f", and {len(files) - LISTED:,} more"
    return f"There is no .py or .ipynb file, and no table, in: {listed}"


def _code_digests(hand_in: HandIn) -> set[str]:
    digests = set()
    try:
        with hand_in.contents() as items:
            for item in items:
                if item.entry.kind == "file" and is_code(item.path.name):
                    with item.open() as file:
                        digests.add(_digest(file.read(MAX_READ_BYTES)))
    except (NoughtsError, *SIGNS_OF_DAMAGE):
        # That student's row reports it, when the hand-in is copied.
        return set()
    return digests


def _digest(data: bytes) -> str:
    """Hashes a file's bytes, but for the line endings, which Git changes on Windows."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()
