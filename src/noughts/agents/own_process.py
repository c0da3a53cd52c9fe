"""The program that runs a user's file, and answers the requests of `own_file.py`."""

import importlib.util
import inspect
import json
import math
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from noughts.agents.own import ask
from noughts.games.game import get_game, new_game
from noughts.runtime.errors import NoughtsError, suggest
from noughts.runtime.metrics import Metrics
from noughts.runtime.seeds import make_reproducible, seed_torch

MAX_SNAPSHOTS = 1000
_MODULE = "own_agent"


def _answers(job: dict[str, Any], requests: Iterator[str]) -> Iterator[object]:
    agent = _new_agent(Path(job["path"]), job["class_name"], job["settings"], job["seed"])
    reports = _reports(agent)
    for request in requests:
        if request == "learn":
            yield next(reports, None)
        elif request == "table":
            yield [ask(agent, position) for position in get_game(job["game"]).tree.open_positions]
        else:
            yield ask(agent, new_game(job["game"], board=request))


def _reports(agent: Any) -> Iterator[tuple[int, Metrics]]:
    learning, latest = agent.learn() if hasattr(agent, "learn") else None, -1
    for count, report in enumerate(learning if isinstance(learning, Iterator) else [], start=1):
        step, metrics = _progress(report)
        if count > MAX_SNAPSHOTS or step <= latest:
            raise NoughtsError(f"`learn` may yield up to {MAX_SNAPSHOTS} times, with rising steps")
        latest = step
        yield step, metrics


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
    make_reproducible(seed)
    factory = _find_class(path, name)
    seed_torch(seed)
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


def _main(job: dict[str, Any]) -> None:
    # The pipes are ours. The agent's own input is empty, and what it prints goes to standard error.
    pipe_in, pipe_out = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def requests() -> Iterator[str]:
        for line in pipe_in:
            signal.alarm(patience)
            yield line.strip()

    def reply(error: str | None, answer: object = None) -> None:
        signal.alarm(0)
        sys.stdout.flush()
        print(json.dumps([error, answer]), file=pipe_out, flush=True)

    # Whoever started this stops it sooner, unless it was killed itself.
    signal.alarm(patience := int(job["timeout"]) + 5)
    try:
        for answer in _answers(job, requests()):
            reply(None, answer)
    except BaseException as error:
        reply(_explain(error, Path(job["path"])))


if __name__ == "__main__":
    _main(json.loads(sys.argv[1]))
    # Threads that the agent left running must not keep this process alive.
    os._exit(0)
