"""What it costs to mark a class, timed from outside the command that a teacher runs."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from noughts.support.errors import NoughtsError

AGENT = "def move(position):\n    return position.legal[{}]\n"
CLASS_SIZES = (1, 10, 100)


def measure_grading() -> dict[str, dict[str, float | None]]:
    """Mark classes of two-line agents, and measure all the CPU time and the largest process."""
    return {f"class_of_{size}": _mark_a_class(size) for size in CLASS_SIZES}


def _mark_a_class(size: int) -> dict[str, float | None]:
    if sys.platform == "win32":
        raise NoughtsError("This benchmark needs Linux or macOS, which count a command's CPU time.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "class")
        folder.mkdir()
        for student in range(size):
            # Half of them play the first legal move, and half the last.
            index = -1 if student % 2 else 0
            (folder / f"student_{student}.py").write_text(AGENT.format(index))
        command = [sys.executable, "-m", "noughts", "grade", "class", "--out", "pages"]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, cwd=name, stdout=quiet, stderr=quiet) as grader:
            _, status, usage = os.wait4(grader.pid, 0)
        if status:
            raise NoughtsError("The class could not be marked. `noughts grade FOLDER` says why.")
    seconds = usage.ru_utime + usage.ru_stime
    bytes_in_a_unit = 1 if sys.platform == "darwin" else 1024
    return {
        "core_seconds": seconds,
        "core_seconds_each": seconds / size,
        "peak_megabytes": usage.ru_maxrss * bytes_in_a_unit / 10**6,
    }
