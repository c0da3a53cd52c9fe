"""Remembers the points that the rubric gave, so that a regrade can keep a teacher's own."""

import json
from pathlib import Path

from noughts.classroom.sheets import number_in
from noughts.support.files import write_json

POINTS_FILE = ".points.json"


class RubricPoints:
    """A student is known here by the name of their page, which a regrade or a sort keeps."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / POINTS_FILE
        try:
            self._given: dict[str, float] = dict(json.loads(self._path.read_bytes()))
        except (OSError, ValueError, TypeError):
            self._given = {}

    def is_edited(self, page: str, cell: str) -> bool:
        """Says whether a student's cell of points holds anything but what the rubric last gave."""
        return page in self._given and bool(cell.strip()) and number_in(cell) != self._given[page]

    def record(self, page: str, points: float) -> None:
        self._given[page] = points
        write_json(self._path, self._given)
