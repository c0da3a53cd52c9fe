"""Turns a user's class into a table. As a program, it does that in a process of its own."""

import importlib.util
import inspect
import json
import math
import os
import random
import signal
import sys
import traceback
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from noughts.core.errors import NoughtsError, suggest
from noughts.core.results import Metrics
from noughts.tictactoe import rules
from noughts.tictactoe.learners.training import Snapshot
from noughts.tictactoe.policy import Policy, in_proportion
from noughts.tictactoe.rules import CELLS, TicTacToe
from noughts.tictactoe.tree import game_tree

MAX_SNAPSHOTS = 1000
JOB_FILE, ANSWER_FILE, ERROR_FILE = "job.json", "answer.json", "error.txt"
_MODULE = "own_agent"


def tabulate(agent: Any) -> Policy:
    """Asks about every position. Like any classifier's, its weight on taken cells is masked."""
    tree = game_tree()
    weights = np.zeros(tree.legal.shape)
    for row, board in enumerate(rules.to_text(tree.open_boards)):
        try:
            answer = agent.probabilities(TicTacToe(board))
        except Exception as error:
            error.add_note(f"on the board {board}")
            raise
        weights[row] = _weights(answer, board)
    return Policy(in_proportion(weights * tree.legal), weights, "predictions")


def _weights(answer: Any, board: str) -> list[float]:
    try:
        if isinstance(answer, Mapping):
            by_move = {str(move): weight for move, weight in answer.items()}
            weights = [float(by_move.pop(str(cell), 0)) for cell in range(CELLS)]
            weights += [0.0] * len(by_move)
        else:
            weights = [] if isinstance(answer, str) else [float(weight) for weight in answer]
    except (TypeError, ValueError):
        weights = []
    if len(weights) != CELLS:
        fault = "should be nine numbers, or a dict from moves to numbers"
    elif not (min(weights) >= 0 and math.isfinite(sum(weights))):
        fault = "should be finite, and not below 0"
    elif not any(weight for weight, cell in zip(weights, board, strict=True) if cell == "."):
        fault = "give no legal move a chance"
    else:
        return weights
    raise NoughtsError(f"on the board {board}, its probabilities {fault}: {repr(answer)[:80]}")


def _snapshots(agent: Any) -> Iterator[Snapshot]:
    """One for each time that `learn` yields. The last has the finished agent."""
    learning = agent.learn() if hasattr(agent, "learn") else None
    latest = None
    for count, report in enumerate(learning if isinstance(learning, Iterator) else [], start=1):
        step, metrics = _progress(report)
        if count > MAX_SNAPSHOTS or (latest and step <= latest.step):
            raise NoughtsError(f"`learn` may yield up to {MAX_SNAPSHOTS} times, with rising steps")
        if latest:
            yield latest
        latest = Snapshot(step, tabulate(agent), metrics)
    yield Snapshot(latest.step if latest else 0, tabulate(agent), latest.metrics if latest else {})


def _progress(report: Any) -> tuple[int, Metrics]:
    try:
        step, figures = report if isinstance(report, tuple) else (report, {})
        metrics = {f"train/{name}": float(value) for name, value in figures.items()}
        if 0 <= int(step) < 2**63 and math.isfinite(sum(metrics.values())):
            return int(step), metrics
    except (AttributeError, OverflowError, TypeError, ValueError):
        pass
    raise NoughtsError(
        f"`learn` should yield a step, or a step and a dict of numbers, not {repr(report)[:80]}"
    )


def _find_class(path: Path, name: str | None) -> type:
    # Last on the path, so that a classmate's `random.py` hides nothing.
    sys.path.append(str(path.parent))
    spec = importlib.util.spec_from_file_location(_MODULE, path.with_suffix(".py"))
    assert spec is not None
    module = sys.modules[_MODULE] = importlib.util.module_from_spec(spec)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    classes = {
        key: found
        for key, found in vars(module).items()
        if inspect.isclass(found) and hasattr(found, "probabilities")
    }
    own = [key for key, found in classes.items() if found.__module__ == _MODULE]
    if name in classes or (name is None and len(own) == 1):
        return classes[name or own[0]]
    if name is None and own:
        raise NoughtsError(
            f"it has the agents {' and '.join(own)}. Choose one, as in {path.name}:{own[-1]}, "
            "or with `class_name` in an entry"
        )
    which = f"{name} " if name else ""
    hint = f". {suggest(name, classes)}".rstrip(".") if classes else ""
    raise NoughtsError(
        f"it has no class {which}with a method `probabilities(self, position)`{hint}"
    )


def _new_agent(path: Path, name: str | None, settings: dict[str, Any], seed: int) -> Any:
    # For agents that draw on the shared generators, whether as they load or as they learn.
    random.seed(seed)
    np.random.seed(seed % 2**32)
    factory = _find_class(path, name)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)
    seeded = {"seed": seed} if "seed" in inspect.signature(factory).parameters else {}
    return factory(**seeded | settings)


def _explain(error: BaseException, path: Path) -> str:
    if isinstance(error, NoughtsError) and not hasattr(error, "__notes__"):
        return f"{path.name}: {error}"
    lines = [
        at.lineno for at in traceback.extract_tb(error.__traceback__) if at.filename == str(path)
    ]
    lines += [error.lineno] if isinstance(error, SyntaxError) else []
    where = f", line {lines[-1]}" if lines else ""
    notes = "".join(f", {note}" for note in getattr(error, "__notes__", []))
    return f"{path.name}{where}: {type(error).__name__}: {str(error)[:300]}{notes}"


def _main(folder: Path) -> None:
    job = json.loads((folder / JOB_FILE).read_bytes())
    # Whoever started this stops it sooner, unless it was killed itself.
    signal.alarm(int(job["timeout"]) + 5)
    path, answer = Path(job["path"]), []
    try:
        agent = _new_agent(path, job["class_name"], job["settings"], job["seed"])
        for number, snapshot in enumerate(_snapshots(agent)):
            snapshot.policy.stored().save(folder / f"{number}.npz")
            answer.append((snapshot.step, snapshot.metrics))
        (folder / ANSWER_FILE).write_text(json.dumps(answer))
    except BaseException as error:
        (folder / ERROR_FILE).write_text(_explain(error, path), "utf-8", "replace")


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
    sys.stdout.flush()
    # Threads that the agent left running must not keep this process alive.
    os._exit(0)
