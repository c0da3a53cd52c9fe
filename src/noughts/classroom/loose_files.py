"""Sorts what no platform named into students, their helpers and data, and nobody."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from noughts.agents.names import is_code
from noughts.classroom.archives import is_zip
from noughts.classroom.downloads import Entry, printable
from noughts.classroom.file_kinds import (
    Code,
    is_a_stored_agent,
    is_a_table,
    is_an_adapter,
    is_the_teachers,
    source_of,
)
from noughts.classroom.platforms import Attempt, Tops, files_under, is_a_folder
from noughts.support.progress import notice

DATA_FOLDERS = {"assets", "checkpoints", "data", "models", "weights"}


def loose_attempts(tops: Tops, wanted: Sequence[str]) -> list[Attempt]:
    """Makes an attempt of each folder, zip, script or table. The rest is named in notices."""
    loose = _LooseFiles(tops, wanted)
    needs = {top: loose.needed_by(top) for top in tops if loose.is_a_script(top)}
    needed = {other for others in needs.values() for other in others}
    # Scripts that only import each other would otherwise all be taken for helpers.
    served = {other for top in needs.keys() - needed for other in needs[top]}

    attempts: list[Attempt] = []
    taken = {top for top, entries in tops.items() if is_a_folder(entries)}
    for top, entries in tops.items():
        if top in served:
            notice(f"Passed over {printable(top)}, which a student's file uses.")
        elif is_a_folder(entries):
            attempts.append(Attempt(top, "", top, files_under(top, entries)))
        elif loose.is_a_hand_in(top):
            stem = PurePosixPath(top).stem
            files = {one.path: one for name in (top, *needs.get(top, ())) for one in tops[name]}
            attempts.append(Attempt(top if stem in taken else stem, "", top, files))
            taken.add(stem)
        else:
            notice(f"Passed over {printable(top)}, which is no agent.")
    return attempts


def may_be_an_agent(entry: Entry) -> bool:
    """Whether it is code, a zip, a .npz file or an agent's table."""
    if entry.kind not in ("file", "link"):
        return False
    is_packed = is_zip(entry.path) or entry.path.suffix.lower() == ".npz"
    return is_code(entry.path.name) or is_packed or is_a_table(entry)


class _LooseFiles:
    def __init__(self, tops: Tops, wanted: Sequence[str]) -> None:
        self._tops = tops
        self._wanted = wanted
        self._uses: dict[str, set[str]] = {}
        self._is_shared: dict[str, bool] = {}
        self._others = [top for top in tops if not is_code(top)]

    def is_a_script(self, top: str) -> bool:
        entries = self._tops[top]
        if is_a_folder(entries) or not is_code(top):
            return False
        return not is_an_adapter(top, source_of(entries[0]), self._wanted)

    def is_a_hand_in(self, top: str) -> bool:
        entry = self._tops[top][0]
        if is_code(top):
            return self.is_a_script(top)
        # A link to a folder gets a row, which says why it was not followed.
        return may_be_an_agent(entry) or (entry.kind == "link" and not entry.path.suffix)

    def needed_by(self, script: str) -> list[str]:
        """The helper modules and the data that a script uses, directly or through a helper."""
        found = [script]
        # The list grows as it is read, so that a helper's own helpers are found too.
        for top in found:
            for other in sorted(self._used_by(top)):
                if other not in found and self._may_have(script, other):
                    found.append(other)
        return found[1:]

    def _used_by(self, top: str) -> set[str]:
        if top not in self._uses:
            used = set()
            for source in self._sources(top):
                modules = {module.partition(".")[0] for module in Code.of(source).imports}
                used |= {f"{module}.py" for module in modules}
                used |= {module for module in modules if self._is_a_package(module)}
                used |= {other for other in self._others if self._is_named(other, source)}
            self._uses[top] = used & self._tops.keys()
        return self._uses[top]

    def _sources(self, top: str) -> list[str]:
        return [source_of(entry) for entry in self._tops[top] if is_code(entry.path.name)]

    def _is_a_package(self, top: str) -> bool:
        entries = self._tops.get(top, [])
        return any(entry.path.suffix == ".py" for entry in entries) and is_a_folder(entries)

    def _is_named(self, top: str, source: str) -> bool:
        if top not in source or (is_a_folder(self._tops[top]) and top not in DATA_FOLDERS):
            return False
        return re.search(rf"""["'/\\]{re.escape(top)}["'/\\]""", source) is not None

    def _may_have(self, script: str, top: str) -> bool:
        """Whether a script may be given that, which is so unless it is somebody else's."""
        entry = self._tops[top][0]
        if not is_code(top) and not is_a_folder(self._tops[top]):
            is_its_own = entry.path.stem == PurePosixPath(script).stem or top == "model.npz"
            if is_its_own and may_be_an_agent(entry):
                return True
        if top not in self._is_shared:
            self._is_shared[top] = not any(map(self._is_private, self._tops[top]))
        return self._is_shared[top]

    def _is_private(self, entry: Entry) -> bool:
        """Whether it is a classmate's agent, or the teacher's."""
        if entry.kind == "folder":
            return False
        if is_code(entry.path.name):
            source = source_of(entry)
            is_an_agent = Code.of(source).defines(self._wanted)
            return is_an_agent or is_an_adapter(entry.path.name, source, self._wanted)
        is_an_agent = is_zip(entry.path) or is_a_stored_agent(entry) or is_a_table(entry)
        return is_an_agent or is_the_teachers(entry)
