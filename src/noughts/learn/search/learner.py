"""A searching agent, put together from settings, a net and a book. It trains nothing itself."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import ConfigDict

from noughts.agents.searching import SearchAgent
from noughts.agents.store import Stored
from noughts.games.registry import GameName
from noughts.learn.learner import Context, Evaluation, Learner, Snapshot
from noughts.search.evaluator import Net
from noughts.search.settings import SearchConfig
from noughts.support.errors import NoughtsError
from noughts.support.settings import NOTHING, Games, Input


class SearchEntry(Learner):
    """A searching agent, and the games to measure it with. It takes the search settings too."""

    model_config = ConfigDict(extra="allow")
    renamed: ClassVar = {"yardstick_games": "baseline_games"}

    algorithm: Literal["search"] = "search"
    game: GameName = "ultimate"
    """The game to measure it on. Its net and book must be for the same one."""
    net: Annotated[str, Input(("net", "agent"), blank=NOTHING)]
    """A classic net, `models/none`, or an agent whose net and search settings to start from."""
    book: Annotated[str, Input(("book",), blank=NOTHING)]
    """An opening book such as `models/opening_book`, or `models/none`."""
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
        config = self.search_config({"net": _starting_point(inputs["net"])[0]})
        return type(self)(
            **self.model_dump(include=set(type(self).model_fields)) | config.as_dict()
        )

    def learn(self, context: Context) -> Iterator[Snapshot]:
        yield Snapshot(None, self.assembled(context))

    def assembled(self, context: Context) -> SearchAgent:
        (config, net), book = _starting_point(context.inputs["net"]), context.inputs["book"]
        config = self.search_config({"net": config})
        if context.game.solved and config.search.table_seed is None:
            config = config.changed({"table_seed": context.seed})
        moves = book.details["book"] if book else {}
        return SearchAgent(config, net, moves, game=self.game)


def _starting_point(source: SearchAgent | Stored | None) -> tuple[SearchConfig, Net | None]:
    if isinstance(source, SearchAgent):
        return source.config, source.net
    net = Net(source.kind, source.details["shape"], source.arrays) if source else None
    return SearchConfig.of({}, net.kind if net else None), net
