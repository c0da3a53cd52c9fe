"""What is wrong with a file, or worth knowing about it, and on which lines."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noughts.support.errors import NoughtsError
from noughts.support.text import for_a_terminal

SHOWN = 10
WHOLE_FILE = 0
# Messages quote the cell at fault, so a file full of rubbish could have one for each line.
MAX_MESSAGES = 1000


@dataclass
class Findings:
    """Each message, and the lines that it is about."""

    file: str
    problems: dict[str, list[int]] = field(default_factory=dict)
    """Rows that can't be read, or that break the rules. They are left out."""
    notes: dict[str, list[int]] = field(default_factory=dict)
    """What the format allows but a reader should know."""
    reading: list[str] = field(default_factory=list)
    """What the columns were taken to mean."""

    def problem(self, lines: ArrayLike, message: str) -> None:
        known = message in self.problems or len(self.problems) < MAX_MESSAGES
        _add(self.problems, lines, message if known else "can't be read")

    def note(self, lines: ArrayLike, message: str) -> None:
        _add(self.notes, lines, message)

    def sift(
        self, lines: NDArray[np.int64], faults: dict[str, NDArray[np.bool_]]
    ) -> NDArray[np.bool_]:
        """Reports each row's first fault, and returns which rows have none."""
        sound = np.ones(len(lines), dtype=np.bool_)
        for message, at_fault in faults.items():
            self.problem(lines[sound & at_fault], message)
            sound &= ~at_fault
        return sound

    @property
    def problem_count(self) -> int:
        return sum(map(len, self.problems.values()))

    def sentences(self, most: int | None = SHOWN) -> list[str]:
        left_out = [f"Left out: {text}" for text in self.describe(self.problems, most)]
        return left_out + [f"Note: {text}" for text in self.describe(self.notes, most)]

    def as_json(self, messages: dict[str, list[int]]) -> list[dict[str, object]]:
        return [
            {"file": self.file, "lines": sorted(set(lines) - {WHOLE_FILE}), "message": message}
            for message, lines in messages.items()
        ]

    def describe(self, messages: dict[str, list[int]], most: int | None = SHOWN) -> list[str]:
        """A sentence for each message, in the order of the file, naming at most that many lines."""
        sentences = []
        for message, lines in sorted(messages.items(), key=lambda item: min(item[1])):
            ordered = sorted(lines)
            where = ", ".join(map(str, ordered[:most]))
            if most and len(lines) > most:
                where += f" and {len(lines) - most:,} more"
            noun = "lines" if len(lines) > 1 else "line"
            place = f", {noun} {where}" if ordered != [WHOLE_FILE] else ""
            sentences.append(for_a_terminal(f"{self.file}{place}: {message}."))
        return sentences


def _add(messages: dict[str, list[int]], lines: ArrayLike, message: str) -> None:
    if numbers := np.atleast_1d(lines).tolist():
        messages.setdefault(message, []).extend(numbers)


def refuse_problems(findings: list[Findings], cure: str) -> None:
    sentences = [sentence for one in findings for sentence in one.describe(one.problems)]
    if sentences:
        more = [f"{len(sentences) - SHOWN:,} more problems."] if len(sentences) > SHOWN else []
        raise NoughtsError("\n".join([*sentences[:SHOWN], *more, cure]).strip())
