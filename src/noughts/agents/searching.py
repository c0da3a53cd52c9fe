"""An agent that searches: its settings, and the net and the opening book that it may have."""

import functools
import json
import math
from dataclasses import asdict, dataclass, field, replace
from typing import Self

from noughts.agents.agent import Agent, View
from noughts.agents.clock import Clock
from noughts.agents.names import CHAMPION_SETTINGS, champion_folder
from noughts.agents.store import Stored, load_agent
from noughts.agents.terms import Terms
from noughts.games.game import Game, Position, get_game
from noughts.games.registry import GameName, rule_sets
from noughts.search.evaluator import Net
from noughts.search.searcher import SEARCHERS, Searcher
from noughts.search.settings import SearchConfig
from noughts.support.errors import NoughtsError
from noughts.support.seeds import derive

# How a stored search plays if it lacks one of these settings, whose defaults are now otherwise.
BEFORE_THEY_WERE_SETTINGS = {"burst": 0}


@dataclass(eq=False, repr=False)
class SearchAgent(Agent):
    config: SearchConfig
    net: Net | None = None
    book: dict[str, str] = field(default_factory=dict)
    """The move for each of some boards."""
    capped: bool = False
    """Whether `simulations` holds even on a clock, as it does when a user spells it out."""

    def __post_init__(self) -> None:
        evaluator = self.config.evaluator
        if not evaluator.can_play(self.game):
            raise NoughtsError(f"{self.name}.guide: '{evaluator.guide}' can't play {self.game}.")
        if self.net:
            evaluator.check(self.net)

    @functools.cached_property
    def searcher(self) -> Searcher:
        return SEARCHERS[self.config.search.method](
            get_game(self.game), self.config, self.net, self.seed
        )

    def fresh(self, seed: int) -> Self:
        copy = replace(self, seed=seed)
        copy.searcher.restart(seed)  # which builds it before any clock runs
        return copy

    def choose(self, position: Position, clock: Clock | None) -> str:
        if self.book and position.board in self.book:
            return self.book[position.board]
        if clock and len(position.legal) == 1:
            return position.legal[0]
        settings = self.config.search
        if get_game(self.game).solved:
            # So that it is one fixed table, and its exact grade holds for every game that it plays.
            seed = 1 if settings.table_seed is None else settings.table_seed
            self.searcher.restart(derive(seed, position.board))
        self.searcher.search(
            position,
            simulations=math.inf if clock and not self.capped else settings.simulations,
            seconds=clock.allowance(settings.bank_share) if clock else math.inf,
        )
        return self.searcher.best_move

    def view(self, position: Position, clock: Clock | None) -> View:
        player = self.as_judge().fresh(self.seed)
        move, moves = player.choose(position, clock), player.searcher.reports()
        move = self.book.get(position.board, move)
        return View(move, {at: asdict(moves[at]) if at in moves else {} for at in position.legal})

    def as_judge(self) -> Self:
        """With no book, and with values that mean the same for both sides."""
        return replace(self, book={}).changed(contempt=0)

    def changed(self, /, **settings: object) -> Self:
        config = self.config.changed(settings, self.name)
        return replace(self, config=config, capped=self.capped or "simulations" in settings)

    def under(self, terms: Terms) -> Self:
        fixed = self.capped or terms.simulations is None
        return self if fixed else self.changed(simulations=terms.simulations)

    def warm_up(self) -> None:
        brief = replace(self, book={}).changed(simulations=1, nodes=100)
        brief.choose(get_game(self.game).start.play(0), None)

    def reserve_memory(self) -> None:
        self.searcher.reserve_memory()

    def stored(self) -> Stored:
        details = {
            "settings": self.config.as_dict(),
            # A net or a book has learned one rule set.
            "games": (self.game,) if self.net or self.book else rule_sets(self.game),
            "net": self.net and {"kind": self.net.kind, "shape": self.net.shape},
            "book": self.book,
        }
        return Stored("search", self.game, details, dict(self.net.arrays) if self.net else {})


def from_stored(stored: Stored, game: GameName) -> SearchAgent:
    details = stored.details
    net = Net(**details["net"], arrays=stored.arrays) if details["net"] else None
    config = SearchConfig.of(
        BEFORE_THEY_WERE_SETTINGS | details["settings"], net.kind if net else None, "settings"
    )
    return SearchAgent(config, net, dict(details["book"]), game=game)


def mcts(game: Game) -> SearchAgent:
    return SearchAgent(SearchConfig.of({}), game=game.name, name="mcts")


def champion(game: Game, name: str = "champion") -> SearchAgent:
    folder = champion_folder(game.name, name)
    agent = load_agent(folder, game.name)
    assert isinstance(agent, SearchAgent)
    settings = json.loads((folder / CHAMPION_SETTINGS).read_bytes())
    return replace(agent, config=agent.config.changed(settings, CHAMPION_SETTINGS), name=name)


def champion_v1(game: Game) -> SearchAgent:
    """The first release's, which later ones are measured against."""
    return champion(game, "champion_v1")
