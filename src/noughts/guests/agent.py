"""A user's own code as an agent: an object in this process, or a file in another."""

import functools
import json
import random
import threading
import weakref
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self, cast

import numpy as np

from noughts.agents.agent import Agent, ForfeitError, View
from noughts.agents.clock import Clock
from noughts.agents.names import Spec
from noughts.agents.questioning import question
from noughts.agents.subject import Answer
from noughts.agents.table import TableAgent
from noughts.games.catalog import get_game, new_game
from noughts.games.game import SEATS, Position, Seat, random_opening
from noughts.games.registry import GameName
from noughts.guests.copies import Allowance, CodeError, Copy
from noughts.guests.finding import WHAT_COUNTS, as_agent, methods_of
from noughts.guests.hosts import Host, Local, Remote
from noughts.guests.sources import adapter_file
from noughts.guests.states import States, read_answer
from noughts.search.minimax import solve
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice
from noughts.support.seeds import generator
from noughts.support.text import for_a_terminal, lines_for_a_terminal

REMEMBERED_TURNS = 8
SECONDS_TO_COMPARE = 30.0
BOARDS_TO_FILL_A_CACHE = 40


class Turns:
    """Copies of an agent as it stood after its latest moves, each by the game so far.

    A page sends each move as a request of its own. These spare it playing the whole game again.
    """

    def __init__(self) -> None:
        self._copies: OrderedDict[tuple[str, ...], Copy] = OrderedDict()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """Its copies are processes, which a pickle must do without."""
        return Turns, ()

    def keep(self, moves: tuple[str, ...], copy: Copy) -> None:
        with self._lock:
            if moves in self._copies:
                self._copies.pop(moves).close()
            self._copies[moves] = copy.copy()
            if len(self._copies) > REMEMBERED_TURNS:
                self._copies.popitem(last=False)[1].close()

    def latest(self, moves: tuple[str, ...]) -> tuple[int, Copy] | None:
        """A new copy from the last of its own turns in that game, and the moves made by then."""
        with self._lock, suppress(CodeError):
            for length in range(len(moves) - 1, 0, -2):
                if moves[:length] in self._copies:
                    return length, self._copies[moves[:length]].copy()
        return None


@dataclass(eq=False, repr=False)
class OwnAgent(Agent):
    """Each instance plays on a copy of its own, made at its first move."""

    host: Host
    is_shared: bool = False
    """Whether all its instances play on one copy, as they do for a caller of `load_agent`."""
    may_be_untrained: bool = False
    """Whether the last of its doubts is about training, which perfect play would settle."""
    turns: Turns = field(default_factory=Turns)
    _copy: Copy | None = field(default=None, init=False)
    _moves: tuple[str, ...] | None = field(default=None, init=False)
    """The game so far, if it was told by `recall`."""
    workers: ClassVar = 1

    def __getstate__(self) -> dict[str, Any]:
        """Once unpickled, it makes a new copy to play on."""
        return vars(self) | {"_copy": None, "_moves": None}

    @functools.cached_property
    def _rng(self) -> random.Random:
        return random.Random(self.seed)

    def choose(self, position: Position, clock: Clock | None) -> str:
        chances = self._answer(position).chances
        (move,) = self._rng.choices(list(chances), list(chances.values()))
        if self._moves is not None and self._copy:
            self._moves = (*self._moves, move)
            with suppress(CodeError):
                self.turns.keep(self._moves, self._copy)
        return move

    def view(self, position: Position, clock: Clock | None) -> View:
        game = get_game(self.game)
        answer = self._answer(position)
        values = self._values([position])
        moves: dict[str, dict[str, float | None]] = {}
        for move in position.legal:
            moves[move] = {"probability": answer.chances.get(move, 0.0)}
            if answer.unmasked:
                moves[move]["prediction"] = answer.unmasked[game.actions[move]]
            if values:
                moves[move]["value"] = values[0][game.actions[move]]
        return View(max(answer.chances, key=answer.chances.__getitem__), moves)

    def follow(self, moves: Sequence[str], clock: Clock | None) -> None:
        """Makes its copy before a clock runs, since that takes time which is not the agent's."""
        if clock and not self._copy and not self.is_shared:
            self.call("getting ready", "offers")

    def recall(self, moves: Sequence[str], clock: Clock | None) -> None:
        """Rebuilds its memory by asking it again at each earlier turn. The answers are unused."""
        if self.is_shared:
            return
        line = tuple(moves)
        if self._moves is None or line[:-1] != self._moves:
            self.close()
            done, copy = self.turns.latest(line) or (0, None)
            if copy:
                self._adopt(copy)
            # It moves next, so its turns are the plies an even number before the end.
            first = done + (len(line) - done) % 2
            with suppress(ForfeitError):
                for ply in range(first, len(line), 2):
                    self._answer(new_game(self.game, moves=line[:ply]))
        self._moves = line

    def sharing(self, is_shared: bool) -> Self:
        return replace(self, is_shared=is_shared)

    def close(self) -> None:
        if self._copy:
            self._copy.close()
        self._copy = self._moves = None

    def unload(self) -> None:
        self.close()
        self.host.close()

    def table(
        self, seats: Sequence[Seat] = SEATS, *, strict: bool = False, sample: bool = True
    ) -> TableAgent:
        """Asks the agent about every position, and returns its answers as a table.

        With `strict` the first fault is raised, and not graded around.
        With no `sample` each turn is asked only once, which is enough for a learning curve.
        """
        game = get_game(self.game)
        with closing(States(self.host, self.seed)) as states:
            table = question(game, states, seats, sample=sample)
        if strict and table.fault:
            error = states.errors.get(table.faults[0].board) if table.faults else None
            raise error or NoughtsError(f"{self.name} {table.fault}")
        if not table.probabilities.any() and (advice := self._way_in()):
            table.fault = f"{table.fault} {advice}"
        is_settled = self.may_be_untrained and _is_perfect(table)
        doubts = self.doubts[:-1] if is_settled else self.doubts
        table = replace(table, name=self.name, doubts=doubts)
        if table.fault or not sample:
            return table
        with closing(self.sharing(False)) as player:
            values = player._values(game.tree.open_positions)
        return replace(table, values=np.array(values)) if values else table

    def changed(self, /, **settings: object) -> Any:
        if not settings:
            return self
        if "evaluate" not in self.host.call("offers"):
            raise NoughtsError(
                f"{self.name} takes no setting `{next(iter(settings))}`. A class takes those of "
                "its `__init__`, and a search needs a method `evaluate(observations, masks)`."
            )
        from noughts.guests.searching import with_search

        return with_search(self).changed(**settings)

    def call(self, about: str, method: str, *arguments: Any) -> Any:
        """Asks its copy. `about` names the question, for the message if that fails."""
        allowance = Allowance(self.host.one_move)
        try:
            given = self._playing().call(allowance, method, *arguments)
        except CodeError as error:
            self.close()
            raise ForfeitError(for_a_terminal(f"failed on {about}: {error}")) from None
        if isinstance(given, dict) and "fault" in given:
            message = f"failed on {about}: {allowance.explain(str(given['fault']))}"
            raise ForfeitError(for_a_terminal(message)) from self.host.error_in(given, about)
        return given

    def _answer(self, position: Position) -> Answer:
        given = self.call(f"the board {position.board}", "answer", position.board)
        try:
            return read_answer(given, position, Allowance())
        except (KeyError, TypeError, ValueError, AttributeError):
            raise ForfeitError("interfered with the referee") from None

    def _playing(self) -> Copy:
        if self.is_shared:
            return self.host.lasting(self.seed)
        return self._copy or self._adopt(self.host.copy())

    def _adopt(self, copy: Copy) -> Copy:
        self._copy = copy
        # Not every caller closes the agents that it makes.
        weakref.finalize(self, copy.close)
        copy.call(Allowance(self.host.one_move), "reseed", self.seed)
        return copy

    def _values(self, positions: list[Position]) -> list[list[float]] | None:
        """Asks for its values. They are only for show, so a fault in them spoils nothing else."""
        try:
            if "values" in self.call("its values", "offers"):
                boards = [position.board for position in positions]
                return cast(list[list[float]], self.call("its values", "values", boards))
        except NoughtsError as error:
            reason = str(error).removeprefix("failed on its values: ")
            notice(f"Its values are not shown. {self.name}: {reason}")
        return None

    def _way_in(self) -> str | None:
        """Advice for a file that answers nothing, and so may follow another convention."""
        if isinstance(self.host, Remote) and self.host.is_a_stranger:
            with suppress(NoughtsError):
                return lines_for_a_terminal(str(self.host.call("way_in")))
        return None


def from_object(given: Any, game: GameName) -> OwnAgent:
    """An object or a function is taken as it is. A class is made and taught, as in a file."""
    agent = as_agent(given)
    name = getattr(given, "__name__", type(given).__name__)
    if not methods_of(agent):
        raise NoughtsError(
            f"{given!r} is no agent. Give a name, a path, a function, or a class or an object with "
            f"{WHAT_COUNTS}."
        )
    host = Local(agent() if isinstance(agent, type) else agent, game, name)
    if isinstance(agent, type):
        # Each call runs its `learn` as far as the next `yield`.
        while host.call("learn"):
            pass
    return OwnAgent(host, game=game, name=name)


def load(spec: Spec, game: GameName) -> Agent:
    """Loads a file's agent. A setting goes to its class if that takes it, or else to the search."""
    assert spec.file is not None
    adapter = adapter_file(spec.adapter) if spec.adapter else None
    if adapter and spec.cell:
        adapter = spec.cell.admit(adapter)
    limits: dict[str, Any] = {}
    if spec.timeout:
        limits = {"timeout": spec.timeout, "one_move": spec.timeout}
    host = Remote(spec.file, game, spec.member, adapter, quiet=spec.quiet, cell=spec.cell, **limits)
    try:
        host.start({key: _typed(text) for key, text in spec.changes.items()})
        host.catch_up()
        agent = inspected(OwnAgent(host, game=game, name=spec.name), host)
    except BaseException:
        host.close()
        raise
    if spec.tells_doubts and not spec.quiet:
        for doubt in agent.doubts:
            notice(doubt)
    others = {key: text for key, text in spec.changes.items() if key not in host.settings}
    return cast(Agent, agent.changed(**others))


def inspected(agent: OwnAgent, host: Remote) -> OwnAgent:
    """The agent, with sentences on why the file, now loaded, may not be what its author meant."""
    doubts = list(host.call("failures"))
    boards = _sample_boards(host.game)
    untrained = None if doubts else host.call("missed_training", _blank_tables(host, boards))
    others = host.opened.get("others", [])
    rivals = [name for name in others if _plays_otherwise(host, name, boards)]
    if rivals:
        doubts.append(
            f"{host.opened['name']} was taken for the agent, but {' and '.join(rivals)} would play "
            f"otherwise. Keep only one of them, or name it, as in {host.path.name}:{rivals[-1]}."
        )
    if untrained:
        doubts.append(untrained)
    sentences = tuple(for_a_terminal(str(doubt)) for doubt in doubts)
    return replace(agent, doubts=sentences, may_be_untrained=bool(untrained))


def _sample_boards(name: GameName) -> list[str]:
    """Every board of a solved game, or else some from random games. The quickest come first."""
    game = get_game(name)
    if game.solved:
        positions = game.tree.open_positions
    else:
        rng = generator(1, "rivals")
        positions = [random_opening(game.start, plies, rng)[1] for plies in range(40)]
    return [position.board for position in reversed(positions) if position.legal]


def _blank_tables(host: Remote, boards: list[str]) -> list[str]:
    """Names the agent's tables that are still blank after it has moved on some late boards."""
    late = boards[: len(boards) // 2]
    some = late[:: len(late) // BOARDS_TO_FILL_A_CACHE + 1]
    try:
        with closing(host.copy()) as copy:
            return list(copy.call(Allowance(min(host.one_move, 5)), "blank_tables", some))
    except CodeError:
        # Its games will show what is wrong with it.
        return []


def _plays_otherwise(host: Remote, member: str, boards: list[str]) -> bool:
    try:
        with closing(host.copy()) as copy:
            return bool(copy.call(Allowance(SECONDS_TO_COMPARE), "plays_otherwise", member, boards))
    except CodeError:
        # They could not be shown to play alike.
        return True


def _is_perfect(table: TableAgent) -> bool:
    optimal = solve(get_game(table.game).tree).optimal
    return not table.fault and not (table.probabilities * ~optimal).any()


def _typed(text: str) -> Any:
    """Reads a setting's text as JSON if it can, and otherwise leaves it as text."""
    with suppress(ValueError):
        return json.loads(text.lower() if text in ("True", "False") else text)
    return text
