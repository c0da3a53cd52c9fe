"""An agent that searches: its settings, and the net and the opening book that it may have."""

import functools
import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar, Self

from noughts.agents.agent import Agent, View
from noughts.agents.clock import Clock
from noughts.agents.names import CHAMPION_SETTINGS, champion_folder
from noughts.agents.own_evaluators import require_declared
from noughts.agents.store import CodeError, Stored
from noughts.agents.table import TableAgent, by_asking
from noughts.agents.terms import Terms
from noughts.games.catalog import get_game
from noughts.games.game import SEATS, Game, Position, Seat
from noughts.games.registry import GameName, rule_sets
from noughts.search.choices import BUILT_IN
from noughts.search.evaluator import Net
from noughts.search.migration import upgrade_stored
from noughts.search.searcher import Searcher, new_searcher
from noughts.search.settings import SearchConfig
from noughts.support.choices import is_an_import_path
from noughts.support.errors import NoughtsError
from noughts.support.seeds import derive


@dataclass(eq=False, repr=False)
class SearchAgent(Agent):
    """An agent that plays from its book where it can, and otherwise searches."""

    config: SearchConfig
    net: Net | None = None
    book: dict[str, str] = field(default_factory=dict)
    """The move for each of some boards."""
    capped: bool = False
    """Whether `simulations` holds even on a clock, as it does when a user spells it out."""
    # A search is told to stop when its time is up, so it always answers a moment after that.
    grace: ClassVar = 0.05

    def __post_init__(self) -> None:
        evaluator = self.config.evaluator
        if not evaluator.can_play(self.game):
            raise NoughtsError(f"{self.name}.guide: '{evaluator.guide}' can't play {self.game}.")
        if self.net:
            evaluator.check(self.net)

    @functools.cached_property
    def searcher(self) -> Searcher:
        return new_searcher(get_game(self.game), self.config, self.net, self.seed)

    def fresh(self, seed: int) -> Self:
        copy = replace(self, seed=seed)
        # This builds the searcher now, before any clock runs.
        copy.searcher.restart(seed)
        return copy

    def choose(self, position: Position, clock: Clock | None) -> str:
        if self.book and position.board in self.book:
            return self.book[position.board]
        if clock and len(position.legal) == 1:
            return position.legal[0]
        settings = self.config.search
        if get_game(self.game).solved:
            # A fixed seed for each position makes it one table, whose grade holds for every game.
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
        best = player.choose(position, clock)
        found = {move: asdict(report) for move, report in player.searcher.reports().items()}
        moves = {move: found.get(move, {}) for move in position.legal}
        return View(self.book.get(position.board, best), moves)

    def as_judge(self) -> Self:
        """Return a copy with no book, and with values that mean the same for both sides."""
        return replace(self, book={}).changed_where_used(contempt=0)

    def changed(self, /, **settings: object) -> Self:
        config = self.config.changed(settings, self.name)
        return replace(self, config=config, capped=self.capped or "simulations" in settings)

    def changed_where_used(self, /, **settings: object) -> Self:
        """Change only the settings that this search uses, for a caller that takes any search."""
        in_use = self.config.as_dict()
        return self.changed(**{key: value for key, value in settings.items() if key in in_use})

    def under(self, terms: Terms) -> Self:
        if self.capped or terms.simulations is None:
            return self
        return self.changed(simulations=terms.simulations)

    def warm_up(self) -> None:
        brief = replace(self, book={}).changed_where_used(simulations=1, nodes=100)
        brief.choose(get_game(self.game).start.play(0), None)

    def reserve_memory(self) -> None:
        self.searcher.reserve_memory()

    def table(self, seats: Sequence[Seat] = SEATS) -> TableAgent:
        return by_asking(self, seats)

    def stored(self) -> Stored:
        details = {
            "settings": self.config.to_store(),
            # A net or a book has learned one rule set.
            "games": (self.game,) if self.net or self.book else rule_sets(self.game),
            "net": self.net and {"kind": self.net.kind, "shape": self.net.shape},
            "book": self.book,
        }
        return Stored("search", self.game, details, dict(self.net.arrays) if self.net else {})


def from_stored(stored: Stored, game: GameName) -> SearchAgent:
    details = stored.details
    net = Net(**details["net"], arrays=stored.arrays) if details["net"] else None
    config = _stored_config(details["settings"], net.kind if net else None, "settings")
    return SearchAgent(config, net, dict(details["book"]), game=game)


def _stored_config(stored: dict[str, Any], net_kind: str | None, path: str) -> SearchConfig:
    """Read the settings in a file of any release, and import no module on its word alone."""
    settings = upgrade_stored(stored)
    guide = settings["guide"]
    if guide in BUILT_IN:
        return SearchConfig.of({}, net_kind, path, inherited=settings)
    if not is_an_import_path(guide):
        raise CodeError(
            f"needs the evaluator {guide!r}, which is not built in. Name it in its entry as "
            "`guide: module:Class`, and run `dvc repro`."
        )
    require_declared(guide)
    try:
        return SearchConfig.of({}, net_kind, path, inherited=settings)
    except NoughtsError as error:
        raise CodeError(f"needs an evaluator that does not work here. {error}") from None


def mcts(game: Game) -> SearchAgent:
    return SearchAgent(SearchConfig.of({}), game=game.name, name="mcts")


def champion(game: Game, name: str = "champion") -> SearchAgent:
    folder = champion_folder(game.name, name)
    agent = from_stored(Stored.load(folder), game.name)
    settings = json.loads((folder / CHAMPION_SETTINGS).read_bytes())
    config = _stored_config(settings, agent.config.net_kind, CHAMPION_SETTINGS)
    return replace(agent, config=config, name=name)


def champion_v1(game: Game) -> SearchAgent:
    """Load `champion_v1`, the fixed baseline that the champion is measured against."""
    return champion(game, "champion_v1")
