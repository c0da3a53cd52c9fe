"""A searching agent, put together from settings, a net and a book. It trains nothing itself."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict

from noughts.agents.agent import Agent
from noughts.agents.searching import SearchAgent
from noughts.agents.store import Stored
from noughts.games.registry import GameName
from noughts.learn.learner import Context, Evaluation, Learner, Snapshot
from noughts.search.evaluator import Net
from noughts.search.settings import SearchConfig
from noughts.support.errors import NoughtsError
from noughts.support.grid import points
from noughts.support.settings import NOTHING, Games, Input


class SearchEntry(Learner):
    """A searching agent, and the games to measure it with. It takes the search settings too."""

    model_config = ConfigDict(extra="allow")

    algorithm: Literal["search"] = "search"
    game: GameName = "ultimate"
    """The game to measure it on. Its net and book must be for the same one."""
    net: Annotated[str, Input(("net", "agent"), blank=NOTHING)]
    """A classic net, `models/none`, or an agent whose net and search settings to start from."""
    book: Annotated[str, Input(("book", "agent"), blank=NOTHING)]
    """An opening book such as `models/opening_book`, an agent that has one, or `models/none`."""
    games: Games = 200
    """Games against `mcts` at equal simulations."""
    baseline_games: Games = 100
    """Games against each fixed baseline."""

    @property
    def evaluation(self) -> Evaluation:
        return Evaluation(0, self.games, self.baseline_games, simulations=None)

    def search_config(self, inputs: Mapping[str, SearchConfig]) -> SearchConfig:
        if self.net != NOTHING and "net" not in inputs:
            raise NoughtsError(f"net: {self.net} does not search, so it has no net to lend.")
        start = inputs.get("net", SearchConfig.of({}))
        config = start.changed(self.model_extra or {}, "", type(self).model_fields)
        if not config.evaluator.can_play(self.game):
            raise NoughtsError(f"guide: '{config.evaluator.guide}' can't play {self.game}.")
        return config

    def completed(self, inputs: Mapping[str, Any]) -> Self:
        """Spell out the search settings that it inherits, and that its whole grid can take."""
        start, _ = _starting_point(inputs["net"])
        settings = self.search_config({"net": start}).as_dict()
        for point in points(self):
            in_use = point.settings.search_config({"net": start}).as_dict()
            settings = {key: value for key, value in settings.items() if key in in_use}
        own = self.model_dump(include=set(type(self).model_fields))
        return type(self)(**own, **settings)

    def learn(self, context: Context) -> Iterator[Snapshot]:
        yield Snapshot(None, self.assembled(context))

    def assembled(self, context: Context) -> SearchAgent:
        """Put the agent together from the entry's settings, its net and its book."""
        start, net = _starting_point(context.inputs["net"])
        config = self.search_config({"net": start})
        if context.game.solved and config.search.table_seed is None:
            config = config.changed({"table_seed": context.seed})
        return SearchAgent(config, net, self._book_of(context.inputs["book"]), game=self.game)

    def _book_of(self, source: Agent | Stored | None) -> dict[str, str]:
        if source is None:
            return {}
        if isinstance(source, Stored):
            return dict(source.details["book"])
        if isinstance(source, SearchAgent) and source.book:
            return source.book
        raise NoughtsError(f"book: {self.book} has no opening book.")


def _starting_point(source: SearchAgent | Stored | None) -> tuple[SearchConfig, Net | None]:
    """Return the settings and the net that an entry gets from what its `net` names."""
    if source is None:
        return SearchConfig.of({}), None
    if isinstance(source, SearchAgent):
        return source.config, source.net
    net = Net(source.kind, source.details["shape"], source.arrays)
    return SearchConfig.of({}, net.kind), net
