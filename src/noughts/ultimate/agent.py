"""An Ultimate agent: search settings, and the net and the book that it may have."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from noughts.core.clock import Clock
from noughts.core.errors import NoughtsError
from noughts.core.games import Position
from noughts.core.players import Player
from noughts.core.settings import validate
from noughts.core.store import Stored
from noughts.ultimate.grid import TEXT_OF_MOVE
from noughts.ultimate.layouts import misfit
from noughts.ultimate.position import Ultimate
from noughts.ultimate.search import Searcher
from noughts.ultimate.settings import RULE_SETS, VALUE_SEARCH, RuleSet, Search, SelfPlay
from noughts.ultimate.shipped import champion_folder


@dataclass(frozen=True)
class SearchAgent:
    """With nothing given, this is `mcts`."""

    settings: Search = field(default_factory=Search)
    games: tuple[RuleSet, ...] = RULE_SETS
    net_kind: str | None = None
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    """The net's weights and the book's moves."""
    capped: bool = False
    """Whether `simulations` holds even on a clock, as it does when a user spells it out."""

    @classmethod
    def assemble(cls, settings: Search, net: Stored | None, book: Stored | None) -> "SearchAgent":
        parts = [part for part in (net, book) if part is not None]
        return cls(
            Search(**settings.model_dump(include=set(Search.model_fields))),
            tuple(game for game in RULE_SETS if all(part.game == game for part in parts)),
            net.kind if net else None,
            {name: array for part in parts for name, array in part.arrays.items()},
        )

    @classmethod
    def load(cls, path: Path) -> "SearchAgent":
        stored = Stored.load(path, kind="search")
        details = stored.details
        settings = validate(details["settings"], path.name, Search)
        if name := misfit(details["net_kind"], stored.arrays):
            raise NoughtsError(
                f"{path} is damaged: its array '{name}' is missing, or has the wrong type or "
                "shape. Run `dvc repro` to rebuild it."
            )
        agent = cls(settings, tuple(details["games"]), details["net_kind"], stored.arrays)
        return agent.changed(str(path))  # which checks that it has the net that its guide needs

    def stored(self) -> Stored:
        settings = self.settings.model_dump()
        details = {"settings": settings, "games": self.games, "net_kind": self.net_kind}
        return Stored("search", self.games[0], details, self.arrays)

    def changed(self, name: str, /, **changes: object) -> "SearchAgent":
        """The same agent with other settings. `name` is for error messages."""
        settings = validate({**self.settings.model_dump(), **changes}, name, Search)
        if settings.needs_net() not in (None, self.net_kind):
            raise NoughtsError(
                f"{name}.guide: '{settings.guide}' needs a {settings.needs_net()} net, "
                "which this agent does not have."
            )
        return replace(self, settings=settings, capped=self.capped or "simulations" in changes)

    def new_player(self, seed: int) -> "SearchPlayer":
        return SearchPlayer(self, seed)

    def book_move(self, position: Ultimate) -> str | None:
        if position.ply > 1 or "book_replies" not in self.arrays:
            return None
        if position.ply == 0:
            return TEXT_OF_MOVE[int(self.arrays["book_first_move"])]
        move = TEXT_OF_MOVE[self.arrays["book_replies"][position.marks.argmax()]]
        # A position that was set up by hand may force another board than its one mark would.
        return move if move in position.legal else None


class SearchPlayer(Player):
    def __init__(self, agent: SearchAgent, seed: int) -> None:
        self.agent = agent
        self.searcher = Searcher(agent.settings, agent.arrays, seed)

    def choose(self, position: Position, clock: Clock | None) -> str:
        assert isinstance(position, Ultimate)
        if move := self.agent.book_move(position):
            return move
        settings = self.agent.settings
        if clock is None:
            self.searcher.search(position, simulations=settings.simulations)
        elif len(position.legal) == 1:
            return position.legal[0]
        else:
            cap = settings.simulations if self.agent.capped else math.inf
            seconds = clock.allowance(settings.bank_share)
            self.searcher.search(position, simulations=cap, seconds=seconds)
        return self.searcher.best_move


def value_agent(game: RuleSet, weights: dict[str, NDArray[Any]]) -> SearchAgent:
    return SearchAgent(VALUE_SEARCH, (game,), "value", weights)


def brief_agent(
    settings: SelfPlay, weights: dict[str, NDArray[Any]], simulations: int
) -> SearchAgent:
    """A net with the short search of self-play. Tuning `VALUE_SEARCH` changes no training."""
    search = Search(
        guide="value",
        simulations=simulations,
        nodes=max(100 * simulations, 1000),
        exploration=settings.exploration,
        expand_after=0,
        prior_visits=5,
        minimax=0.35,
        caution=0.3,
    )
    return SearchAgent(search, (settings.game,), "value", weights)


def champion(game: RuleSet) -> SearchAgent:
    return value_agent(game, SearchAgent.load(champion_folder(game)).arrays)


def warm_up() -> None:
    """Loads or compiles the kernels that a game needs, which must not happen on a clock."""
    start = Ultimate.start()
    SearchPlayer(SearchAgent(Search(simulations=1, nodes=100)), 0).choose(start.play("44"), None)
