"""`Learner`: typed settings in, snapshots of an agent out.

A learner is a subclass with its settings as fields. A built-in one is listed in `choices.py`, and
a user's is named by its import path. The training stage does the rest: it loads the inputs, seeds
`random`, NumPy and torch, fixes the thread counts, runs the seeds and the grid, measures each
snapshot, and stores the last.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

from numpy.typing import NDArray
from pydantic import Field, JsonValue, model_validator

from noughts.agents.agent import Agent
from noughts.agents.store import Stored
from noughts.games.game import Game
from noughts.games.registry import GameName
from noughts.support.errors import NoughtsError
from noughts.support.grid import Experiment
from noughts.support.metrics import Metrics
from noughts.support.settings import ITSELF, Input, Settings
from noughts.support.tuning import Tune, Tuning

if TYPE_CHECKING:
    from noughts.search.settings import SearchConfig

Arrays = dict[str, NDArray[Any]]
Snapshots = Annotated[
    int,
    Field(
        ge=1,
        le=1000,
        description="How many points the learning curves have after the untrained one at step 0. "
        "Half of them fall in the first quarter of the run.",
    ),
]
Opponent = Annotated[str, Input(("agent",), blank=ITSELF)]
"""A setting whose input is an `Agent`, or None for self-play."""
Data = Annotated[str, Input(("dataset",), same_rules=False)]
"""A setting whose input is a table of rows."""


@dataclass(frozen=True)
class Context:
    game: Game
    seed: int
    inputs: Mapping[str, Any] = field(default_factory=dict)
    """What each setting that is an `Input` names, loaded."""
    checkpoints: Sequence[tuple[int, Arrays]] = ()
    """If it was stopped before, the step and the checkpoint of its last snapshots."""


@dataclass(frozen=True)
class Snapshot:
    """The agent part of the way through.

    A learner that learns step by step starts with the untrained agent at step 0, and
    `snapshot_steps` says when to take the others. The last snapshot is the result.
    """

    step: int | None
    """Sweeps, episodes or epochs so far. With None, it is no point of the learning curves."""
    model: Agent | Stored
    """An agent that will not change, or a part of one: a net or a book."""
    metrics: Metrics = field(default_factory=dict)
    """What the learner itself measured, such as `train/loss`."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """To keep beside the agent, by name."""
    checkpoint: Arrays | None = None
    """What a long run needs to go on from here, if it is killed."""
    stored: Stored | None = None
    """The model's stored form, where only the learner knows that."""
    rival: tuple[int, Agent] | None = None
    """An earlier snapshot and its step, to be rated against once the baselines are too weak."""


@dataclass(frozen=True)
class Evaluation:
    """How many games measure an agent, where no exact grade can."""

    snapshot_games: int = 40
    mcts_games: int = 100
    baseline_games: int = 100
    simulations: int | None = 1000
    """For the finished agent and for `mcts`. None is the agent's own."""
    every_baseline: bool = False
    """Whether snapshots meet the weaker baselines too, for an agent that may be weak."""
    start: Agent | None = None
    """The agent that it went on from, which the finished one meets at equal simulations."""
    start_games: int = 100


class Learner(Experiment):
    algorithm: str
    game: GameName | None = "tictactoe"
    deps: list[str] = Field(default_factory=list)
    """The files and folders of the project that your own code reads or imports."""
    tune: Tune = None
    """Ranges in which to search for the best settings, as in [Tuning](tuning.md)."""

    thread_safe: ClassVar[bool] = False
    """Whether it uses no shared generator, so that its seeds may train side by side."""
    headlines: ClassVar[tuple[str, ...]] = ()
    """Those of its metrics that the plot of a grid shows."""

    @abstractmethod
    def learn(self, context: Context) -> Iterator[Snapshot]: ...

    def as_params(self) -> dict[str, Any]:
        params = super().as_params()
        if not self.deps:
            del params["deps"]
        if self.tuning:
            params["tune"] = self.tuning.model_dump(exclude_none=True)
        elif self.tune is None:
            del params["tune"]
        return params

    @property
    def tuning(self) -> Tuning | None:
        """The search that `tune` asks for. A learner such as SPSA gives `tune` its own meaning."""
        return self.tune if isinstance(self.tune, Tuning) else None

    @model_validator(mode="after")
    def _can_be_tuned(self) -> Self:
        has_a_grid_of_searches = self.tune is None and "tune" in self.grid
        if has_a_grid_of_searches or (self.tuning and self.grid):
            raise ValueError("`tune` and `grid` can't be combined. Use an entry for each")
        if not self.tuning:
            return self
        for key, span in self.tuning.ranges.items():
            self.require_variable(key, "`tune.ranges`")
            if key in ("tune", "deps", "dataset", "settings.seed", "settings.random_state"):
                raise ValueError(f"`{key}` can't be part of `tune.ranges`")
            is_untyped = key not in type(self).model_fields
            if is_untyped and isinstance(span.high, int) and (span.low, span.high) == (0, 1):
                raise ValueError(
                    f"`{key}` would be 0 or 1 and nothing between. In `tune.ranges`, write "
                    "`high: 1.0`, or `choices: [0, 1]`"
                )
        for key in ("seed", "random_state"):
            if key in getattr(self, "settings", ()):
                raise ValueError(f"`settings.{key}` would leave `tune` no fresh seeds. Remove it")
        return self

    def carrying(self, grid: Mapping[str, JsonValue], plays: Mapping[str, JsonValue]) -> Self:
        if grid and self.tuning:
            raise NoughtsError("tune: its dataset has a grid. Tune it on a dataset without one.")
        return super().carrying(grid, plays)

    def check(self, inputs: Mapping[str, Settings]) -> None:
        """Refuses what would fail later. `inputs` has the settings of the entries that it names."""

    def check_files(self, root: Path) -> None:
        """The same for the user's files that it names, from that folder."""

    def search_config(self, inputs: Mapping[str, "SearchConfig"]) -> "SearchConfig | None":
        """How its result searches, if it does, given how its inputs do."""
        return None

    def completed(self, inputs: Mapping[str, Any]) -> Self:
        """With any defaults that come from its inputs."""
        return self

    def start_agent(self, inputs: Mapping[str, Any]) -> Agent | None:
        """The agent that it goes on from, if any. That is then its snapshots' `rival` too."""
        return None

    @property
    def evaluation(self) -> Evaluation:
        return Evaluation()

    @property
    def checkpoints_needed(self) -> int:
        return 1


def snapshot_steps(total: int, snapshots: int) -> list[int]:
    """Lists when to take snapshots: at step 0, and at that many later steps up to `total`.

    A learner gains fastest at the start, so half of the snapshots fall in the first quarter of the
    run, with gaps that widen as it goes. The other half are spread evenly over the rest, since the
    last mistakes may go at any time.
    """
    steps = []
    for number in range(min(snapshots, total) + 1):
        part = Fraction(number, snapshots)
        # The cubic reaches 1/4 at the halfway part, and the line goes on from there at its slope.
        share = 2 * part**3 if 2 * part <= 1 else (3 * part - 1) / 2
        # In a short run, snapshots that would fall on one step take the next steps.
        steps.append(max(math.ceil(share * total), number))
    return steps
