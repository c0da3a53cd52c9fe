"""A user's own code as an agent: an object in this process, or a file in another."""

import functools
import importlib
import json
import random
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar, cast

import numpy as np

from noughts.agents.agent import Agent, View
from noughts.agents.clock import Clock
from noughts.agents.names import Spec
from noughts.agents.own.finding import WHAT_COUNTS, as_agent, methods_of
from noughts.agents.own.modules import adapter_file
from noughts.agents.own.remote import Remote
from noughts.agents.own.submission import Submission
from noughts.agents.table import TableAgent, in_proportion
from noughts.agents.tabulate import Questioning, Sample
from noughts.games.game import Position, get_game
from noughts.games.registry import GameName
from noughts.runtime.errors import NoughtsError
from noughts.runtime.progress import notice

SEARCHING = "noughts.agents.own.searching"


@dataclass(eq=False, repr=False)
class OwnAgent(Agent):
    code: Submission | Remote
    workers: ClassVar = 1

    @functools.cached_property
    def _rng(self) -> random.Random:
        if isinstance(self.code, Remote):
            # The caller's own generators are not ours to seed, but a file's are.
            self.code.call("reseed", self.seed)
        return random.Random(self.seed)

    def choose(self, position: Position, clock: Clock | None) -> str:
        self.code.spent = 0
        return self._rng.choices(get_game(self.game).moves, self._ask(position).total)[0]

    def view(self, position: Position, clock: Clock | None) -> View:
        game, self.code.spent = get_game(self.game), 0
        sample = self._ask(position)
        columns = {"probability": sample.total, "prediction": sample.unmasked}
        columns["value"] = values[0] if (values := self._values([position])) else None
        moves: dict[str, dict[str, float | None]] = {
            move: {key: row[game.actions[move]] for key, row in columns.items() if row}
            for move in position.legal
        }
        return View(game.moves[np.argmax(sample.total)], moves)

    def glance(self) -> TableAgent:
        """A table from one answer for each position, which is enough for a learning curve."""
        try:
            weights = np.array(self.code.call("glance"))
        except NoughtsError:
            return self.table()
        moves = in_proportion(weights * get_game(self.game).tree.legal)
        return TableAgent(moves, predictions=weights, game=self.game)

    def table(self, *, strict: bool = False) -> TableAgent:
        """A strict one raises the first fault, and does not grade around it."""
        game = get_game(self.game)
        if isinstance(self.code, Remote):
            # Plain minimax spends a quarter of its time on the empty board.
            self.code.one_answer = self.code.timeout / 3
        questioning = Questioning(game, self._ask)
        # The last plies first, so that a slow search gets as far as it can.
        for _, rows in game.tree.backwards():
            questioning.ask_once(reversed(range(rows.start, rows.stop)))
        questioning.sample()
        if strict and (fault := questioning.fault):
            raise fault.__cause__ or NoughtsError(f"{self.name} {fault}")
        table = replace(questioning.table(), name=self.name)
        values = self._values(game.tree.open_positions) if not table.fault else None
        return replace(table, values=np.array(values)) if values else table

    def changed(self, /, **settings: object) -> Any:
        if not settings:
            return self
        if "evaluate" not in self.code.call("offers"):
            raise NoughtsError(
                f"{self.name} takes no setting `{next(iter(settings))}`. A class takes those of "
                "its `__init__`, and a search needs a method `evaluate(observations, masks)`."
            )
        return importlib.import_module(SEARCHING).with_search(self).changed(**settings)

    def _ask(self, position: Position, times: int = 1) -> Sample:
        return Sample(*self.code.call("sample", position.board, times))

    def _values(self, positions: list[Position]) -> list[list[float]] | None:
        """They are only for show, so a fault in them spoils nothing else."""
        try:
            if "values" in self.code.call("offers"):
                return [self.code.call("values", position.board) for position in positions]
        except NoughtsError as error:
            notice(f"Its values are not shown. {self.name} {error}")
        return None


def from_object(given: Any, game: GameName) -> OwnAgent:
    """An object or a function is taken as it is. A class is made and taught, as in a file."""
    agent = as_agent(given)
    if not methods_of(agent):
        raise NoughtsError(
            f"{given!r} is no agent. Give a name, a path, a function, or a class or an object with "
            f"{WHAT_COUNTS}."
        )
    code = Submission(agent() if isinstance(agent, type) else agent, game)
    while isinstance(agent, type) and code.learn():
        pass
    return OwnAgent(code, game=game, name=getattr(given, "__name__", type(given).__name__))


def load(spec: Spec, game: GameName) -> Agent:
    """A setting after the file's name is its class's, if that takes it, and else the search's."""
    assert spec.file is not None
    adapter = adapter_file(spec.adapter) if spec.adapter else None
    code = Remote(spec.file, game, spec.member, adapter, quiet=spec.quiet)
    if spec.timeout:
        code.timeout = code.one_answer = spec.timeout
    taken = code.start({key: _typed(text) for key, text in spec.changes.items()})
    code.catch_up()
    others = {key: text for key, text in spec.changes.items() if key not in taken}
    return cast(Agent, OwnAgent(code, game=game, name=spec.name).changed(**others))


def _typed(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text.lower() if text in ("True", "False") else text)
    return text
