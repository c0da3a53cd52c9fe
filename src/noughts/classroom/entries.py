"""Runs a file of a student's hand-in, in a confined copy of that hand-in."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from noughts.agents.agent import Agent
from noughts.agents.names import Spec
from noughts.classroom.assignment import Assignment
from noughts.classroom.candidates import candidates, starter_digests
from noughts.classroom.students import HandIn, hand_ins
from noughts.experiment.lookup import load
from noughts.guests.confinement.cell import Cell, require_confinement
from noughts.support.errors import NoughtsError


@dataclass(frozen=True)
class Work:
    hand_in: HandIn
    assignment: Assignment
    starters: Collection[str] = ()
    """The digests of the code that the whole class was given."""

    def files(self) -> list[Path]:
        """Lists the files that may be the hand-in, likeliest first, and relative to a copy."""
        with self._copy() as cell:
            wanted, name = self.assignment.wanted, self.assignment.file_name
            found = candidates(cell.files, wanted, name, self.starters)
            if self._is_the_starter(found[0]):
                # The student may have left it as it was, and worked in a file of another name.
                found[0].unlink()
                with suppress(NoughtsError):
                    others = candidates(cell.files, wanted, None, self.starters)
                    found += [file for file in others if _may_be_an_agent(file, wanted)]
            return [file.relative_to(cell.files) for file in found]

    @contextmanager
    def agent_in(self, file: Path) -> Iterator[Agent]:
        """Each file gets a copy of its own, so that none sees what another wrote."""
        assignment = self.assignment
        with self._copy() as cell:
            spec = Spec(
                self.hand_in.student,
                file.name,
                file=cell.files / file,
                member=assignment.member,
                adapter=assignment.adapter,
                timeout=assignment.timeout,
                quiet=True,
                cell=cell,
            )
            agent = load(spec, assignment.game, None)
            try:
                yield agent
            finally:
                agent.unload()

    def _is_the_starter(self, file: Path) -> bool:
        starter = Path(self.assignment.starter or "")
        return starter.is_file() and starter.read_bytes().split() == file.read_bytes().split()

    @contextmanager
    def _copy(self) -> Iterator[Cell]:
        cell = Cell()
        try:
            self.hand_in.copy_to(cell.files)
            yield cell
        finally:
            cell.remove()


def _may_be_an_agent(file: Path, wanted: Sequence[str]) -> bool:
    code = file.read_bytes()
    return any(name.encode() in code for name in (*wanted, "position"))


def class_entries(
    handed: Path, scratch: Path, assignment: Assignment, out: Path | None
) -> list[Work]:
    """Gives the work of each student in a course platform's folder or zip file."""
    require_confinement()
    students = hand_ins(
        handed,
        scratch,
        assignment.wanted,
        out=out,
        due=assignment.due,
        file_name=assignment.file_name,
    )
    starters = starter_digests(students)
    return [Work(student, assignment, starters) for student in students]
