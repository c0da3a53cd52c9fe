"""How an agent searches: the search's own settings, and its evaluator with that one's."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from pydantic import Field

from noughts.search.choices import EVALUATORS
from noughts.search.evaluator import Evaluator
from noughts.search.mcts import Tuning
from noughts.support.errors import NoughtsError, suggest
from noughts.support.settings import Settings, Share, Simulations, validate

TAKEN_BY_EVERY_SEARCH = {
    "playout",
    "hints",
    "progressive_bias",
    "threshold",
    "bias",
    "top_k",
    "endgame_boards",
}


class Search(Settings):
    """How an agent searches. The defaults are `mcts`. These can also follow an agent's name."""

    renamed: ClassVar = {"caution": "confidence_bound"}

    method: Literal["mcts", "alpha_beta"] = "mcts"
    """Alpha-beta heeds only `simulations`, `reuse`, `reduction` and the last two settings."""
    simulations: Simulations = 10_000
    """Simulations for each move, when there is no clock. For alpha-beta, positions entered."""
    exploration: float = Field(default=0.9, ge=0, le=100)
    """The weight of UCB's exploration term, for values that run from -1 to 1."""
    prior_visits: int = Field(default=2, ge=0, le=10**6)
    """Each move starts as if it had this many visits, so that one result says less."""
    expand_after: int = Field(default=2, ge=0, le=10**6)
    """The visits that a leaf needs before it gets children."""
    nodes: int = Field(default=4_000_000, ge=100, le=100_000_000)
    """The most nodes in the tree, at 64 bytes each. A full tree is searched on without growing."""
    reuse: bool = True
    """Keep what is still of use from the last move's tree."""
    keep_after: int = Field(default=0, ge=0, le=10**6)
    """The visits that a node needs to keep its children then. Dropping them saves a long copy."""
    minimax: Share = 0.5
    """Where the evaluator values moves, the weight of the minimax value against the mean."""
    puct: float = Field(default=0.0, ge=0, le=100)
    """Where the evaluator values moves, the weight of PUCT's exploration term."""
    confidence_bound: float = Field(default=0.0, ge=0, le=100)
    """Play the move with the best score less this over sqrt(visits). 0 is the most visited."""
    temperature: float = Field(default=0.2, ge=0.01, le=100)
    """With `puct`, a move that is better by this much gets e times the prior."""
    volatility: float = Field(default=0.0, ge=0, le=0.95)
    """How far `puct` and `temperature` follow the error that a self-play net expects to make."""
    contempt: Share = 0.0
    """How much it dislikes a draw, proven or expected by a self-play net. Analysis ignores it."""
    burst: Share = 0.125
    """A chosen move gets this share of its visits again before the next choice. It saves time."""
    reduction: float = Field(default=8.0, ge=0, le=1000)
    """In alpha-beta, the plies taken off a move's depth for each 1 that its value lags."""
    bank_share: Share = 0.06
    """With a time bank, the share of it to spend on a move, on top of the time per move."""
    table_seed: int | None = Field(default=None, ge=0)
    """In a solved game, the seed of each position's search. By default 1, or the entry's seed."""


@dataclass(frozen=True)
class SearchConfig:
    """Users write these as one flat map, in which `guide` chooses the evaluator."""

    search: Search
    evaluator: Evaluator
    net_kind: str | None
    """The kind of net that the agent has."""

    @classmethod
    def of(
        cls,
        given: dict[str, Any],
        net_kind: str | None = None,
        path: str = "",
        beside: Iterable[str] = (),
    ) -> "SearchConfig":
        """For error messages, `path` is whose they are, and `beside` its other settings."""
        given = Search.with_current_names({"guide": "none"} | given)
        model = EVALUATORS.choose(given, path)
        given, known = model.with_current_names(given), Search.model_fields | model.model_fields
        for key in sorted(given.keys() - known.keys() - TAKEN_BY_EVERY_SEARCH, key=str):
            raise NoughtsError(f"{path}.{key}: unknown setting. {suggest(key, [*known, *beside])}")

        def share_of(settings: type[Settings]) -> dict[str, Any]:
            return {key: value for key, value in given.items() if key in settings.model_fields}

        evaluator = validate(share_of(model), path, model)
        if evaluator.net_kind not in (None, net_kind):
            raise NoughtsError(
                f"{path}.guide: '{evaluator.guide}' needs a {evaluator.net_kind} net, "
                "which this agent does not have."
            )
        return cls(validate(share_of(Search), path, Search), evaluator, net_kind)

    @property
    def tuning(self) -> dict[str, Any]:
        """The fields of `mcts.Tuning`."""
        weight = {"estimate_weight": self.evaluator.estimate_weight}
        return self.search.model_dump(include=set(Tuning._fields)) | weight

    def as_dict(self) -> dict[str, Any]:
        return self.search.model_dump() | self.evaluator.model_dump()

    def changed(
        self, changes: dict[str, Any], path: str = "", beside: Iterable[str] = ()
    ) -> "SearchConfig":
        """Another evaluator keeps those of this one's settings that it has too."""
        model = EVALUATORS.choose({"guide": self.evaluator.guide} | changes, path)
        kept = self.evaluator.model_dump(include=set(model.model_fields))
        return self.of(self.search.model_dump() | kept | changes, self.net_kind, path, beside)
