"""Calls a user's agent, and checks its answers.

The methods of `Submission` take and give plain values, so that they work from another process too.
"""

import base64
import inspect
import math
import pickle
import time
import traceback
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from noughts.games.catalog import get_game, new_game
from noughts.games.game import Position
from noughts.games.registry import GameName
from noughts.guests.answers import AnswerError, legal_move_of, numbers_of, plain, weights_of
from noughts.guests.blame import InterruptionError, TimeUpError, code_at, explain
from noughts.guests.chance import Chance
from noughts.guests.finding import methods_of, takes
from noughts.guests.memory import Memory
from noughts.support.errors import NoughtsError
from noughts.support.metrics import Metrics
from noughts.support.progress import notice

MAX_SNAPSHOTS = 1000
# A request for many answers ends after this long, so that a time limit is in effect one answer's.
SLICE_SECONDS = 0.1
SECONDS_TO_REPEAT = 1.0

Answer = dict[str, Any]
"""Its `chances` and perhaps its `unmasked` weights, or else a `fault`."""


class Submission:
    def __init__(
        self,
        agent: Any,
        game: GameName,
        name: str,
        *,
        for_learning: Mapping[str, Any] = {},
        keep_errors: bool = False,
    ) -> None:
        """`name` is blamed for a wrong answer, and `for_learning` has the arguments of `learn`.

        With `keep_errors`, a fault carries its exception.
        """
        self._for_learning = for_learning
        self.agent = agent
        self._game = get_game(game)
        self._methods = methods_of(agent)
        self._name = name
        self._keep_errors = keep_errors
        self._reports = self._learning()
        self._watched: tuple[Memory, Chance] | None = None

    @property
    def memory(self) -> Memory:
        return self._watch()[0]

    @property
    def chance(self) -> Chance:
        return self._watch()[1]

    def _watch(self) -> tuple[Memory, Chance]:
        if self._watched is None:
            memory = Memory(self.agent)
            self._watched = memory, Chance(memory.generators)
        return self._watched

    def offers(self) -> list[str]:
        """Lists the agent's methods that we can call.

        An update rule named `learn`, which needs arguments of its own, is not among them.
        """
        argument_counts = {"learn": len(self._for_learning), "values": 1, "save": 1, "load": 1}
        offered = list(self._methods)
        for name, count in argument_counts.items():
            if takes(getattr(self.agent, name, None), count):
                offered.append(name)
        return offered

    def reseed(self, seed: int) -> None:
        self.chance.reseed(seed)

    def answer(self, board: str) -> Answer:
        """Asks the agent for one move of a game."""
        position = new_game(self._game.name, board=board)
        if self._watched is None:
            return self._answer(position)
        with self.chance.watching():
            return self._answer(position)

    def ask(self, board: str, times: int, seed: int) -> dict[str, Any]:
        """Asks about a board up to that many times, all with its memory as it now stands."""
        position = new_game(self._game.name, board=board)
        self.chance.reseed(seed)
        with self.chance.watching():
            first = self._answer(position)
            changed = "fault" in first or self.memory.has_changed()
            repeats = [] if changed or times == 1 else self._repeat(position, times - 1)
        counted = [(first, 1), *(repeats or [])]
        answers, counts = zip(*counted, strict=True)
        return {
            "answers": answers,
            "counts": counts,
            "drew": self.chance.has_moved(),
            "changed": changed,
            "spoiled": repeats is None,
        }

    def _repeat(self, position: Position, times: int) -> list[tuple[Answer, int]] | None:
        """Each answer and its count, or None if one of them changed its memory."""
        answers: dict[object, Answer] = {}
        counts = Counter[object]()
        deadline = time.monotonic() + SECONDS_TO_REPEAT
        try:
            for _ in range(times):
                given = plain(self._call(position))
                # Most answers repeat, and reading one costs more than many agents do.
                key = given if type(given) in (str, int) else repr(given)
                if key not in answers:
                    if self.memory.has_changed():
                        return None
                    answers[key] = self._read(given, position)
                counts[key] += 1
                if time.monotonic() > deadline:
                    break
        except (Exception, SystemExit, InterruptionError) as error:
            answers[error] = self._fault(error)
            counts[error] = 1
        if self.memory.has_changed():
            return None
        return [(answers[key], counts[key]) for key in counts]

    def ask_each(self, boards: list[str], seed: int) -> dict[str, Any]:
        """Asks about each board in turn, until a slice of time is used up or the agent hangs."""
        answers = []
        deadline = time.monotonic() + SLICE_SECONDS
        self.chance.reseed(seed)
        with self.chance.watching():
            for board in boards:
                answer = self._answer(new_game(self._game.name, board=board))
                answers.append(answer)
                if time.monotonic() > deadline or answer.get("hung"):
                    break
        facts = {"drew": self.chance.has_moved(), "changed": self.memory.has_changed()}
        return {"answers": answers, "counts": [1] * len(answers), **facts}

    def _answer(self, position: Position) -> Answer:
        try:
            return self._read(plain(self._call(position)), position)
        except (Exception, SystemExit, InterruptionError) as error:
            return self._fault(error)

    def _call(self, position: Position) -> Any:
        if self._methods[0] != "evaluate":
            return getattr(self.agent, self._methods[0])(position)
        from noughts.guests.models import top_prior

        return top_prior(self.agent, position)

    def _read(self, answer: Any, position: Position) -> Answer:
        is_several = isinstance(answer, dict) or (
            isinstance(answer, list) and numbers_of(answer, self._game) is not None
        )
        if not is_several and self._methods[0] != "probabilities":
            return {"chances": {legal_move_of(answer, position): 1.0}}
        actions = _actions(position)
        weights = weights_of(answer, actions, self._game, "probabilities")
        total = sum(weights[action] for action in actions)
        # Chances that add up to 1 are kept to the last digit.
        if abs(total - 1) < 1e-12:
            total = 1.0
        chances = {self._game.moves[at]: weights[at] / total for at in actions if weights[at]}
        return {"chances": chances, "unmasked": weights}

    def _fault(self, error: BaseException) -> Answer:
        fault: Answer = {"fault": explain(error, self._name), "code": code_at(error)}
        if isinstance(error, TimeUpError):
            fault["hung"] = True
        if self._keep_errors and not isinstance(error, AnswerError):
            fault["traceback"] = "".join(traceback.format_tb(error.__traceback__))
            with suppress(Exception):
                fault["error"] = base64.b64encode(pickle.dumps(error)).decode()
        return fault

    def values(self, boards: list[str]) -> list[list[float]]:
        """Gives the value of each action on each board. Those that are not legal get 0."""
        return [self._values(new_game(self._game.name, board=board)) for board in boards]

    def _values(self, position: Position) -> list[float]:
        try:
            answer = plain(self.agent.values(position))
            legal = _actions(position)
            numbers = numbers_of(answer, self._game, legal) or []
            values = [number if at in legal else 0.0 for at, number in enumerate(numbers)]
            if not values or not all(map(math.isfinite, values)):
                shown = repr(answer)[:80]
                raise AnswerError(f"its values should be a number for each move: {shown}")
        except Exception as error:
            reason = explain(error, self._name)
            raise NoughtsError(f"failed on the board {position.board}: {reason}") from None
        return values

    def evaluate(self, observations: list[str]) -> dict[str, Any]:
        """`priors` and `values`, or a fault. Each observation is spelled in the digits 0 and 1."""
        from noughts.guests.models import evaluate, planes_of

        try:
            priors, values = evaluate(self.agent, planes_of(observations, self._game), self._game)
        except (Exception, SystemExit, InterruptionError) as error:
            return self._fault(error)
        return {"priors": priors, "values": values}

    def has_drawn(self) -> bool:
        return self.chance.has_moved()

    def learns_in_steps(self) -> bool:
        """Says whether it has a `learn` that yields."""
        return "learn" in self.offers() and inspect.isgeneratorfunction(self.agent.learn)

    def learn(self) -> tuple[int, Metrics] | None:
        """Runs its `learn` to the next `yield`. None means that it has finished."""
        self._watched = None
        return next(self._reports, None)

    def _learning(self) -> Iterator[tuple[int, Metrics]]:
        if "learn" not in self.offers():
            return
        learning = self.agent.learn(**self._for_learning)
        if not isinstance(learning, Iterator):
            # A `learn` with no `yield` has already run to its end.
            return
        latest = -1
        reported: set[str] = set()
        for count, report in enumerate(learning, start=1):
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
