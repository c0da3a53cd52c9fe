"""A user's own tic-tac-toe agent, from a Python file or from a table in CSV."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from noughts.core.errors import NoughtsError
from noughts.core.parallel import checkpoint
from noughts.core.text import for_a_terminal
from noughts.formats import own_class
from noughts.formats.data.board_tables import atlas, sift_table
from noughts.formats.data.findings import Findings, refuse_problems
from noughts.formats.data.layouts import LAYOUTS
from noughts.formats.data.placement import best_placement, split_each_way
from noughts.formats.data.sheet import read_sheet
from noughts.formats.data.text import first_lines
from noughts.tictactoe import rules
from noughts.tictactoe.learners.training import Snapshot
from noughts.tictactoe.policy import Policy, in_proportion
from noughts.tictactoe.settings import OwnAgent
from noughts.tictactoe.tree import game_tree

POLL_SECONDS = 0.05
_STANDARD_ERROR = 2


def run_own_agent(
    path: Path, settings: OwnAgent, seed: int, *, quiet: bool = False
) -> list[Snapshot]:
    """The agent as it learns. What it prints goes to standard error, unless `quiet` is set."""
    if not path.is_file():
        raise NoughtsError(f"{path} does not exist.")
    if path.suffix.lower() != ".py":
        return [Snapshot(0, read_table(path))]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        job = settings.model_dump() | {"path": str(path.resolve()), "seed": seed}
        (folder / own_class.JOB_FILE).write_text(json.dumps(job))
        status = _run_apart(folder, settings.timeout, quiet)
        if status is None:
            raise NoughtsError(f"{path.name} timed out: it ran for over {settings.timeout:g} s.")
        if (failure := folder / own_class.ERROR_FILE).is_file():
            raise NoughtsError(for_a_terminal(failure.read_text(encoding="utf-8")))
        if not (answer := folder / own_class.ANSWER_FILE).is_file():
            raise NoughtsError(f"{path.name} crashed: it ended with status {status}.")
        return [
            Snapshot(step, Policy.load(folder / f"{number}.npz"), metrics)
            for number, (step, metrics) in enumerate(json.loads(answer.read_bytes()))
        ]


def _run_apart(folder: Path, timeout: float, quiet: bool) -> int | None:
    """Its exit status, or None if it ran out of time. This contains accidents, not malice."""
    output = subprocess.DEVNULL if quiet else _STANDARD_ERROR
    # It must import this very copy of Noughts, and its sets must come out in the same order.
    paths = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", own_class.__name__, folder],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(paths), "PYTHONHASHSEED": "0"},
    )
    try:
        deadline = time.monotonic() + timeout
        while child.poll() is None and time.monotonic() < deadline:
            checkpoint()
            time.sleep(POLL_SECONDS)
        return child.returncode
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()


def read_table(path: Path) -> Policy:
    placement = best_placement(LAYOUTS["table"], split_each_way(first_lines(path)))[1]
    if placement is None:
        raise NoughtsError(f"{path.name} should have the columns board,p0,...,p8, as `export` has.")
    findings, tree = Findings(path.name), game_tree()
    codes, chances = sift_table(read_sheet(path, placement, findings), findings)
    refuse_problems([findings], "")
    table = np.zeros(tree.legal.shape)
    table[atlas().position[codes]] = chances
    if len(missing := tree.open_boards[~table.any(axis=1)]):
        raise NoughtsError(
            f"{path.name} has no row for {len(missing):,} of the {tree.decisions:,} positions, "
            f"such as {rules.to_text(missing[:1])[0]}"
        )
    return Policy(in_proportion(table))
