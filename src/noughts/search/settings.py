"""How an agent searches: the settings of the search itself, and those of its evaluator."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from noughts.search.batched import Batched
from noughts.search.choices import EVALUATORS, guides_that_take
from noughts.search.evaluator import Evaluator
from noughts.search.mcts import Tuning
from noughts.support.errors import NoughtsError, suggest
from noughts.support.settings import Settings, Share, Simulations, validate


class Search(Settings):
    """How an agent searches. The defaults are `mcts`. These can also follow an agent's name."""

    method: Literal["mcts", "alpha_beta"] = "mcts"
    """Alpha-beta takes only `simulations`, `reuse`, `reduction`, `bank_share` and `table_seed`."""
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
    """The visits that a node needs to keep its children when a half-full tree is cleared out."""
    minimax: Share = 0.5
    """Where the evaluator values moves, the weight of the minimax value against the mean."""
    puct: float = Field(default=0.0, ge=0, le=100)
    """Where the evaluator values moves, the weight of PUCT's exploration term."""
    puct_growth: float = Field(default=0.0, ge=0, le=100)
    """Past 1,024 visits to a node, `puct` grows by this share for each factor of e."""
    confidence_bound: float = Field(default=0.0, ge=0, le=100)
    """Play the move with the best score less this over sqrt(visits). 0 is the most visited."""
    temperature: float = Field(default=0.2, ge=0.01, le=100)
    """With `puct`, a move that is better by this much gets e times the prior."""
    volatility: float = Field(default=0.0, ge=0, le=0.95)
    """How far `puct` and `temperature` follow the error that a self-play net expects to make."""
    value_weighting: float = Field(default=0.0, ge=0, le=0.95)
    """How far a value's weight in the mean falls with that expected error."""
    fpu_reduction: float = Field(default=0.0, ge=0, le=1)
    """First-play urgency: a new move's value is lowered by this times the net's volatility."""
    greedy_backup: Share = 0.0
    """Where the evaluator values moves, how far a value on its way up moves to the best score."""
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


_FOR_BOTH_METHODS = {"method", "simulations", "reuse", "bank_share", "table_seed"}
_FOR_ALPHA_BETA_ALONE = {"reduction"}


def _of_the_other_method(method: str, evaluator: type[Evaluator]) -> set[str]:
    if method == "mcts":
        return _FOR_ALPHA_BETA_ALONE
    for_mcts = Search.model_fields.keys() - _FOR_BOTH_METHODS - _FOR_ALPHA_BETA_ALONE
    return for_mcts | evaluator.for_mcts_alone


def settings_in_use(method: str, evaluator: type[Evaluator]) -> set[str]:
    """Return the names of the settings that make a difference to such a search."""
    every = Search.model_fields.keys() | evaluator.model_fields.keys()
    return every - evaluator.ignores - _of_the_other_method(method, evaluator)


@dataclass(frozen=True)
class SearchConfig:
    """A search's settings. Users write them as one flat map, whose `guide` is the evaluator.

    A setting that is given must make a difference. One that is only inherited need not, so that
    `champion:method=alpha_beta` is allowed, and can become the champion again.
    """

    search: Search
    evaluator: Evaluator
    net_kind: str | None
    """The kind of net that the agent has."""

    @classmethod
    def of(
        cls,
        given: Mapping[str, Any],
        net_kind: str | None = None,
        path: str = "",
        beside: Iterable[str] = (),
        inherited: Mapping[str, Any] | None = None,
    ) -> "SearchConfig":
        """Check the settings that are given, on top of any that are inherited.

        For error messages, `path` says whose they are, and `beside` names its other settings.
        """
        settings = {"guide": "none", **(inherited or {}), **given}
        model = EVALUATORS.choose(settings, path)
        known = [*Search.model_fields, *model.model_fields]
        for key in settings:
            if key not in known:
                problem = _why_unknown(key, settings["guide"], [*known, *beside])
                raise NoughtsError(f"{path}.{key}: {problem}")

        evaluator = validate(_fields_of(model, settings), path, model)
        search = validate(_fields_of(Search, settings), path, Search)
        config = cls(search, evaluator, net_kind)
        config._check_parts_fit(path)
        config._check_in_use(given, path)
        return config

    def changed(
        self, changes: Mapping[str, Any], path: str = "", beside: Iterable[str] = ()
    ) -> "SearchConfig":
        """Return a copy with these changes. A new evaluator keeps the settings that it shares."""
        model = EVALUATORS.choose({"guide": self.evaluator.guide, **changes}, path)
        inherited = self.search.model_dump() | _fields_of(model, self.evaluator.model_dump())
        return self.of(changes, self.net_kind, path, beside, inherited)

    def as_dict(self) -> dict[str, Any]:
        """Return the settings that make a difference, which are those that a user may give."""
        in_use = settings_in_use(self.search.method, type(self.evaluator))
        return {key: value for key, value in self.to_store().items() if key in in_use}

    def to_store(self) -> dict[str, Any]:
        """Return every setting, with those that only a change of method would bring into use."""
        return self.search.model_dump() | self.evaluator.model_dump()

    @property
    def tuning(self) -> dict[str, Any]:
        """The fields of `mcts.Tuning`."""
        weight = {"estimate_weight": self.evaluator.estimate_weight}
        return self.search.model_dump(include=set(Tuning._fields)) | weight

    def _check_parts_fit(self, path: str) -> None:
        evaluator = self.evaluator
        if evaluator.net_kind not in (None, self.net_kind):
            raise NoughtsError(
                f"{path}.guide: '{evaluator.guide}' needs a {evaluator.net_kind} net, "
                "which this agent does not have."
            )
        if self.search.method == "alpha_beta" and isinstance(evaluator, Batched):
            raise NoughtsError(
                f"{path}.method: alpha-beta can't wait for a batch of values. Use method=mcts."
            )

    def _check_in_use(self, keys: Iterable[str], path: str) -> None:
        method = self.search.method
        of_the_other_method = _of_the_other_method(method, type(self.evaluator))
        for key in keys:
            if key in self.evaluator.ignores:
                raise NoughtsError(
                    f"{path}.{key}: it does nothing with guide={self.evaluator.guide}. Remove it."
                )
            if key in of_the_other_method:
                raise NoughtsError(
                    f"{path}.{key}: it does nothing with method={method}. "
                    "Remove it, or change the method."
                )


def _fields_of(model: type[Settings], settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key in model.model_fields}


def _why_unknown(key: str, guide: str, known: Iterable[str]) -> str:
    if guides := guides_that_take(key):
        return f"it does nothing with guide={guide}. Remove it, or use guide={' or '.join(guides)}."
    return f"unknown setting. {suggest(key, known)}"
