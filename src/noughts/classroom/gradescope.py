"""What Gradescope's autograder runs: it grades one submission, and writes `results.json`.

python -m noughts.classroom.gradescope ASSIGNMENT SUBMISSION RESULTS
"""

import tempfile
from pathlib import Path
from typing import Any

from noughts.classroom.assignment import Assignment
from noughts.classroom.entries import Work
from noughts.classroom.marking import Mark, mark_entry
from noughts.classroom.students import sole_hand_in
from noughts.classroom.terminal import as_text
from noughts.support.command import new_app, run
from noughts.support.files import write_json

app = new_app()


@app.command()
def main(assignment_file: Path, submission: Path, results: Path) -> None:
    """Grade one submission for Gradescope."""
    assignment = Assignment.read(assignment_file)
    with tempfile.TemporaryDirectory() as scratch:
        mark = mark_entry(Work(sole_hand_in(submission, Path(scratch)), assignment))
    write_json(results, _results(mark, assignment))


def _results(mark: Mark, assignment: Assignment) -> dict[str, Any]:
    tests = [
        {
            "name": assignment.metrics[metric],
            "score": points,
            "max_score": assignment.rubric[metric],
        }
        for metric, points in assignment.earned(mark.row).items()
    ]
    return {
        "score": mark.row["points"] or 0,
        "output": as_text(mark, assignment),
        # Gradescope's default would show a student's error message as HTML.
        "output_format": "text",
        "tests": tests,
        "extra_data": {"status": mark.row["status"], "note": mark.row["note"]},
    }


if __name__ == "__main__":
    run(app, "gradescope")
