"""Calls a user's agent, checks its answers, and says where in their code a fault lies.

The methods of `Submission` take and give plain values, so that they work from another process too.
"""

import inspect
import math
import os
import sysconfig
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noughts.agents.agent import ForfeitError, StoppedError
from noughts.agents.own.answers import AnswerError, legal_move_of, numbers_of, plain, weights_of
from noughts.agents.own.finding import methods_of, takes
from noughts.agents.own.modules import PromptError
from noughts.agents.table import in_proportion
from noughts.agents.tabulate import SAME, SLICE_SECONDS, Sample
from noughts.games.game import Position, get_game, new_game
from noughts.games.registry import GameName
from noughts.runtime.errors import NoughtsError
from noughts.runtime.imports import SOURCE
from noughts.runtime.metrics import Metrics
from noughts.runtime.progress import notice

MAX_SNAPSHOTS = 1000
_LIBRARIES = (f"{SOURCE / 'noughts'}{os.sep}", "<", *map(sysconfig.get_path, ("stdlib", "purelib")))


class TimeUpError(BaseException):
    """Raised inside the user's code, to learn which line it is on."""


def is_the_users(file: str) -> bool:
    return not file.startswith(_LIBRARIES) and "site-packages" not in file


def explain(error: BaseException, fallback: str) -> str:
    """The error, and the last line of the user's that it passed through."""
    places = [(at.filename, at.lineno) for at in traceback.extract_tb(error.__traceback__)]
    places += [(error.filename or "<", error.lineno)] if isinstance(error, SyntaxError) else []
    own = [f"{Path(file).name}, line {line}" for file, line in places if is_the_users(file)]
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    if not isinstance(error, NoughtsError | AnswerError | TimeUpError):
        text = f"{type(error).__name__}: {text[:300]}"
    return f"{own[-1] if own else fallback}: {text}"


class Submission:
    spent = 0.0
    """Its time is not counted here."""

    def __init__(self, agent: Any, game: GameName, author: Any = None) -> None:
        """`author` is the function to blame for a wrong answer, if that is not the agent's own."""
        self.agent, self._game, self._methods = agent, get_game(game), methods_of(agent)
        code = getattr(inspect.unwrap(author or getattr(agent, self._methods[0])), "__code__", None)
        self._place = f"{Path(code.co_filename).name}, line {code.co_firstlineno}" if code else "it"
        self._reports = self._learning()

    def call(self, method: str, *arguments: Any) -> Any:
        return getattr(self, method)(*arguments)

    def offers(self) -> list[str]:
        """An update rule named `learn`, which needs arguments, is none of our business."""
        optional = {"learn": 0, "values": 1, "save": 1, "load": 1}.items()
        return self._methods + [
            n for n, count in optional if takes(getattr(self.agent, n, None), count)
        ]

    def sample(self, board: str, times: int) -> Sample:
        position, began = new_game(self._game.name, board=board), time.process_time()
        legal = position.action_mask()
        answers: dict[str, Any] = {}
        counts = Counter[str]()
        with self._blaming(f"the board {board}"):
            for _ in range(times):
                answer = self._ask(position)
                # Most answers repeat, and reading one costs more than many agents do.
                key = repr(answer if type(answer) in (dict, list, tuple) else plain(answer))
                if key not in answers:
                    answers[key] = plain(answer)
                counts[key] += 1
                if time.process_time() - began > SLICE_SECONDS:
                    break
            read = [self._read(answer, position) for answer in answers.values()]
        chances = in_proportion(np.array([weights for weights, _ in read]) * legal)
        total, varied = list(counts.values()) @ chances, np.ptp(chances, axis=0).max() > SAME
        seconds = time.process_time() - began
        return Sample(
            total.tolist(),
            counts.total(),
            bool(varied),
            seconds,
            read[0][0] if read[0][1] else None,
        )

    def glance(self) -> list[list[float]]:
        """One answer for each position of a solved game, far faster than a request for each."""
        answers = []
        for position in self._game.tree.open_positions:
            with self._blaming(f"the board {position.board}"):
                answers.append(self._read(plain(self._ask(position)), position)[0])
        return answers

    def _ask(self, position: Position) -> Any:
        if self._methods[0] != "evaluate":
            return getattr(self.agent, self._methods[0])(position)
        # With no search, a model plays the move with the highest prior.
        priors = self._evaluated(position.observation()[None])[0][0]
        return int(np.where(position.action_mask(), priors, -1).argmax())

    def _read(self, answer: Any, position: Position) -> tuple[list[float], bool]:
        """A weight for each action, and whether the answer was weights and not just a move."""
        is_several = isinstance(answer, dict) or numbers_of(answer, self._game) is not None
        if is_several or self._methods[0] == "probabilities":
            return weights_of(answer, _actions(position), self._game, "probabilities"), True
        move = legal_move_of(answer, position)
        return [float(at == move) for at in self._game.moves], False

    def values(self, board: str) -> list[float]:
        """Of each action. Those that are not legal get 0."""
        position = new_game(self._game.name, board=board)
        with self._blaming(f"the board {board}"):
            answer = plain(self.agent.values(position))
            numbers = numbers_of(answer, self._game, _actions(position))
            values = np.where(position.action_mask(), numbers or math.nan, 0.0)
            if not np.isfinite(values).all():
                raise AnswerError(
                    f"its values should be a number for each move: {repr(answer)[:80]}"
                )
        return list(values.tolist())

    def evaluate(self, observations: list[str]) -> tuple[list[list[float]], list[float]]:
        """Priors and values. Each observation is spelled in the digits 0 and 1."""
        digits = np.frombuffer("".join(observations).encode(), np.uint8) == ord("1")
        planes = digits.reshape(len(observations), 3, self._game.side, self._game.side)
        marks = "".join(np.where(planes[0, 0], "x", np.where(planes[0, 1], "o", ".")).ravel())
        is_x = marks.count("x") == marks.count("o")
        board = marks if is_x else marks.translate(str.maketrans("xo", "ox"))
        with self._blaming(f"a batch of {len(planes)} boards, the first of them {board}"):
            return self._evaluated(planes.astype(np.float32))

    def _evaluated(self, planes: NDArray[np.float32]) -> tuple[list[list[float]], list[float]]:
        count, masks = len(planes), planes[:, 2].reshape(len(planes), -1) > 0
        answer = self.agent.evaluate(planes, masks.copy())
        try:
            priors, values = (np.array(plain(part), dtype=np.float64) for part in answer)
            priors, values = priors.reshape(masks.shape), values.reshape(count)
        except (TypeError, ValueError):
            shapes = f"priors of shape {masks.shape} and values of shape ({count},)"
            raise AnswerError(f"`evaluate` should return {shapes}") from None
        if not np.isfinite(values).all():
            raise AnswerError("its values should be finite")
        sound = (
            np.isfinite(priors).all(axis=1)
            & (priors.min(axis=1) >= 0)
            & (priors * masks).any(axis=1)
        )
        for row in np.flatnonzero(~sound):
            weights_of(
                priors[row].tolist(), np.flatnonzero(masks[row]).tolist(), self._game, "priors"
            )
        return [row.tolist() for row in priors], values.clip(-1, 1).tolist()

    def learn(self) -> tuple[int, Metrics] | None:
        """Runs its `learn` to the next `yield`. None means that it has finished."""
        return next(self._reports, None)

    def _learning(self) -> Iterator[tuple[int, Metrics]]:
        learning, latest = self.agent.learn() if "learn" in self.offers() else None, -1
        reported = set[str]()
        for count, report in enumerate(learning if isinstance(learning, Iterator) else [], start=1):
            frame = getattr(learning, "gi_frame", None)
            place = f"line {frame.f_lineno}: `learn`" if frame else "`learn`"
            step, metrics = _progress(report, place)
            if count > MAX_SNAPSHOTS or step <= latest:
                raise NoughtsError(
                    f"{place} may yield up to {MAX_SNAPSHOTS} times, with rising steps"
                )
            finite = {key: value for key, value in metrics.items() if math.isfinite(value)}
            for key in sorted(metrics.keys() - finite.keys() - reported):
                notice(f"{place} gave {metrics[key]} for {key} at step {step}. It is left out.")
                reported.add(key)
            latest = step
            yield step, finite

    @contextmanager
    def _blaming(self, question: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit, PromptError, TimeUpError) as error:
            fault = StoppedError if isinstance(error, TimeUpError) else ForfeitError
            error.add_note(f"on {question}")
            cause = None if isinstance(error, AnswerError) else error
            raise fault(f"failed on {question}: {explain(error, self._place)}") from cause


def _actions(position: Position) -> list[int]:
    return [get_game(position.game).actions[move] for move in position.legal]


def _progress(report: Any, place: str) -> tuple[int, Metrics]:
    try:
        step, figures = report if isinstance(report, tuple) else (report, {})
        metrics = {f"train/{name}": float(plain(value)) for name, value in figures.items()}
        if 0 <= int(step) < 2**63:
            return int(step), metrics
    except (AttributeError, OverflowError, TypeError, ValueError):
        pass
    raise NoughtsError(
        f"{place} should yield a step, or a step and a dict of numbers, not {repr(report)[:80]}"
    )
