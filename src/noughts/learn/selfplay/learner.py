"""Self-play: play with the current net, train on recent games, and repeat.

Source: the loop of AlphaZero (Silver et al., 2018), with a value net alone.
"""

import copy
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Annotated, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field, JsonValue

from noughts.agents.searching import SearchAgent
from noughts.learn.learner import Context, Evaluation, Learner, Snapshot
from noughts.learn.selfplay.games import Experience, GamePlan, gather, play_generation
from noughts.learn.selfplay.model import ValueModel, train
from noughts.learn.selfplay.pruning import pruned
from noughts.learn.selfplay.sparse_inputs import Batch, batch_of
from noughts.learn.torch_tools import Device, LearningRate, finite_loss, pick_device
from noughts.search.nnue.shape import MAX_HIDDEN
from noughts.search.settings import SearchConfig
from noughts.support import seeds
from noughts.support.errors import NoughtsError
from noughts.support.settings import NOTHING, Games, Input, Settings

FRESH_SAMPLE = 20_000
# So few that hundreds of games take seconds.
RATING_SIMULATIONS = 50
# One tree serves both sides of a game, so it can't have contempt.
_NOT_FOR_TRAINING = {"guide", "method", "simulations", "exploration", "contempt"}
_FOR_PLAY: dict[str, JsonValue] = {"exploration": 0.12, "puct": 0.7, "expand_after": 0}
_FOR_PLAY |= {"prior_visits": 3, "minimax": 0.35, "confidence_bound": 0.6}


class SelfPlay(Learner):
    """An agent whose value net learns from its own games alone."""

    renamed: ClassVar = {"yardstick_games": "baseline_games"}

    algorithm: Literal["selfplay"] = "selfplay"
    game: Literal["ultimate", "ultimate-count"] = "ultimate"
    """The rule set."""
    start: Annotated[str, Input(("agent",), blank=NOTHING, same_rules=False)]
    """An agent whose value net to go on from, of either rule set, or `models/none`."""
    hidden: int = Field(default=128, ge=1, le=MAX_HIDDEN)
    """Hidden units. With fewer than `start` has, its least useful ones are dropped."""
    generations: int = Field(default=20, ge=1, le=100_000)
    """Rounds of playing and training."""
    games: int = Field(default=2000, ge=1, le=10**6)
    """Games in each generation."""
    simulations: int = Field(default=100, ge=1, le=10_000)
    """Simulations for each move of those games. Each one values all of a leaf's children."""
    exploration: float = Field(default=0.15, ge=0, le=100)
    """Exploration in those games and in rating."""
    training_search: dict[str, JsonValue] = Field(default_factory=dict)
    """Other search settings for both. From some 200 simulations, `puct` and `volatility` pay."""
    opening_plies: int = Field(default=6, ge=0, le=81)
    """Each game starts with up to this many random moves."""
    noise: float = Field(default=0.3, ge=0, le=100)
    """Up to this much is added at random to each move's value before one is played."""
    trace: float = Field(default=0.7, ge=0, le=1)
    """Lambda: 0 trains on a position's own search value, and 1 on where the best moves led."""
    window: int = Field(default=5, ge=1, le=1000)
    """How many of the latest generations to train on. Memory depends on this times `games`."""
    passes: float = Field(default=4.0, gt=0, le=1000)
    """Training rows drawn for each new position."""
    weighting: float = Field(default=0.0, ge=0, le=2)
    """An error counts less by this power of its volatility, since search sees through tactics."""
    batch_size: int = Field(default=512, ge=1, le=65_536)
    """Rows in each step of Adam."""
    learning_rate: LearningRate = 0.003
    """Adam's peak step size in the first generation."""
    learning_rate_end: LearningRate = 0.001
    """The same in the last. In between it shrinks by a constant factor."""
    rating_games: Games = 40
    """Games with which to rate each generation. It takes some 300 to tell 40 Elo from none."""
    baseline_games: Games = 100
    """Games against `mcts` and against each fixed baseline, at the end."""
    device: Device = "auto"
    search: dict[str, JsonValue] = Field(default_factory=_FOR_PLAY.copy)
    """The search settings that the finished agent is stored with. They change no training."""

    @property
    def evaluation(self) -> Evaluation:
        return Evaluation(self.rating_games, self.baseline_games, self.baseline_games)

    @property
    def checkpoints_needed(self) -> int:
        return self.window

    def check(self, inputs: Mapping[str, Settings]) -> None:
        earlier = inputs["start"].as_params().get("hidden") if "start" in inputs else None
        _check_size(self.hidden, earlier or self.hidden, self.start)

    def search_config(self, inputs: Mapping[str, SearchConfig]) -> SearchConfig:
        if self.start != NOTHING and ("start" not in inputs or inputs["start"].net_kind != "value"):
            raise NoughtsError(f"start: {self.start} has no value net.")
        self._brief_search(self.simulations)
        return self._finished

    def learn(self, context: Context) -> Iterator[Snapshot]:
        plan = GamePlan(self.simulations, self.opening_plies, self.noise, self.trace)
        model, seed = self._first_model(context, plan).to(pick_device(self.device)), context.seed
        window, done = deque[Experience](maxlen=self.window), 0
        rival = copy.deepcopy(model)
        for done, arrays in context.checkpoints:  # noqa: B007
            window.append(Experience(*(arrays[name] for name in Experience._fields)))
            model.set_floats(arrays)
            rival.set_floats(arrays, "rival_")

        for generation in range(done + 1, self.generations + 1):
            # Generations 1, 2, 4, 8 and so on are what the later ones are rated against.
            rival_step = 1 << (generation - 1).bit_length() >> 1
            rival = copy.deepcopy(model) if rival_step == generation - 1 else rival
            player = self._briefly_searching(model, self.simulations)
            games_seed = seeds.derive(seed, "games", generation)
            window.append(fresh := play_generation(player, plan, self.games, games_seed))
            fresh_loss = _loss(model, fresh)

            progress = (generation - 1) / max(self.generations - 1, 1)
            rate = self.learning_rate ** (1 - progress) * self.learning_rate_end**progress
            loss = train(
                model,
                gather(list(window)),
                steps=max(round(self.passes * len(fresh.targets) / self.batch_size), 1),
                batch_size=self.batch_size,
                learning_rate=rate,
                weighting=self.weighting,
                rng=seeds.generator(seed, "batches", generation),
            )
            metrics = {
                "train/loss": finite_loss(loss, generation),
                "train/loss_on_new_games": fresh_loss,
                "train/games": generation * self.games,
            }
            rated, other = (
                self._briefly_searching(one, RATING_SIMULATIONS) for one in (model, rival)
            )
            checkpoint = model.floats() | rival.floats("rival_") | fresh._asdict()
            earlier = (rival_step, other) if rival_step else None
            yield Snapshot(generation, rated, metrics, checkpoint=checkpoint, rival=earlier)
        yield Snapshot(None, SearchAgent(self._finished, model.integers(), game=self.game))

    def _first_model(self, context: Context, plan: GamePlan) -> ValueModel:
        if not (start := context.inputs["start"]):
            return ValueModel(self.hidden)
        model = ValueModel.of(start.net)
        _check_size(self.hidden, model.shape.hidden, self.start)
        if model.shape.hidden == self.hidden:
            return model
        player = self._briefly_searching(model, self.simulations)
        seed = seeds.derive(context.seed, "pruning")
        return pruned(model, self.hidden, _sample(play_generation(player, plan, 400, seed)))

    @property
    def _finished(self) -> SearchConfig:
        return SearchConfig.of({"guide": "value", **self.search}, "value", "search")

    def _briefly_searching(self, model: ValueModel, simulations: int) -> SearchAgent:
        return SearchAgent(self._brief_search(simulations), model.integers(), game=self.game)

    def _brief_search(self, simulations: int) -> SearchConfig:
        settings = {"guide": "value", "simulations": simulations, "exploration": self.exploration}
        settings |= {"nodes": max(100 * simulations, 1000), "expand_after": 0, "prior_visits": 5}
        settings |= {"minimax": 0.35, "confidence_bound": 0.3, "burst": 0.25}
        for key in sorted(self.training_search.keys() & _NOT_FOR_TRAINING):
            raise NoughtsError(f"training_search.{key}: self-play does not take it from here.")
        return SearchConfig.of(settings | self.training_search, "value", "training_search")


def _check_size(hidden: int, earlier: int, start: str) -> None:
    if hidden > earlier:
        raise NoughtsError(f"hidden: it can be at most {earlier}, as in {start}.")


def _sample(experience: Experience) -> Batch:
    states = experience.states[:FRESH_SAMPLE]
    return batch_of(states, np.zeros(len(states), dtype=np.int64))


def _loss(model: ValueModel, experience: Experience) -> float:
    with torch.no_grad():
        values = model(_sample(experience)).values
    return float(np.mean((values.cpu().numpy() - experience.targets[:FRESH_SAMPLE]) ** 2))
