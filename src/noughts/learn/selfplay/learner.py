"""Self-play: play with the current net, train on recent games, and repeat.

Source: the loop of AlphaZero (Silver et al., 2018), with a value net alone.
"""

import copy
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
import torch
from pydantic import Field, JsonValue, model_validator

from noughts.agents.searching import SearchAgent
from noughts.learn.learner import Context, Evaluation, Learner, Snapshot
from noughts.learn.selfplay.fitting import fit
from noughts.learn.selfplay.games import Experience, GamePlan, gather, play_generation
from noughts.learn.selfplay.model import ValueModel
from noughts.learn.selfplay.pruning import pruned
from noughts.learn.selfplay.sparse_inputs import Batch, batch_of
from noughts.learn.torch_tools import Device, LearningRate, finite_loss, pick_device
from noughts.search.evaluator import Net
from noughts.search.nnue.shape import MAX_HIDDEN
from noughts.search.settings import SearchConfig
from noughts.support import seeds
from noughts.support.errors import NoughtsError
from noughts.support.settings import NOTHING, Games, Input, Settings

# This many positions are enough to measure a loss on, or to choose which units to drop.
SAMPLE_POSITIONS = 20_000
PRUNING_GAMES = 400
# Rating searches so briefly that hundreds of games take seconds.
RATING_SIMULATIONS = 50
# One tree serves both sides of a game, so it can't have contempt.
_NOT_FOR_TRAINING = {"guide", "method", "simulations", "exploration", "contempt"}
_FOR_TRAINING: dict[str, JsonValue] = {
    "guide": "value",
    "expand_after": 0,
    "prior_visits": 5,
    "minimax": 0.35,
    "confidence_bound": 0.3,
    "burst": 0.25,
}
_FOR_PLAY: dict[str, JsonValue] = {
    "exploration": 0.12,
    "puct": 0.7,
    "expand_after": 0,
    "prior_visits": 3,
    "minimax": 0.35,
    "confidence_bound": 0.6,
}
_FOR_A_TRAINED_NET = {"learning_rate": 0.0001, "learning_rate_end": 0.00003}


class SelfPlay(Learner):
    """An agent whose value net learns from its own games alone."""

    algorithm: Literal["selfplay"] = "selfplay"
    game: Literal["ultimate", "ultimate-count"] = "ultimate"
    """The rule set."""
    start: Annotated[str, Input(("agent",), blank=NOTHING, same_rules=False)]
    """An agent with a value net to go on from, or `models/none`. The result inherits its search
    settings, and its book if that is for the same rule set, and is rated against it."""
    hidden: int = Field(default=128, ge=1, le=MAX_HIDDEN)
    """Hidden units. With fewer than `start` has, its least useful ones are dropped."""
    add_encoder: bool = False
    """Whether to give the net a pattern encoder, which slows training but not play. One that
    `start` has is always kept."""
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
    """Adam's peak step size in the first generation. With a `start` the default is 0.0001, since
    the steps that suit a new net make a trained one forget."""
    learning_rate_end: LearningRate = 0.001
    """The same in the last. In between it shrinks by a constant factor. With a `start` the default
    is 0.00003."""
    rating_games: Games = 40
    """Games with which to rate each generation. It takes some 300 to tell 40 Elo from none."""
    baseline_games: Games = 100
    """Games against `mcts` and against each fixed baseline, at the end."""
    start_games: Games | None = None
    """Games against `start`, at the end. By default as many as `baseline_games`."""
    device: Device = "auto"
    search: dict[str, JsonValue] = Field(default_factory=dict)
    """The finished agent's search settings, on top of those of `start`. They change no training.
    With no `start`, leave this out to get settings that suit a value net."""

    @model_validator(mode="before")
    @classmethod
    def _with_defaults_that_suit_its_start(cls, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("start") == NOTHING:
            return {"search": _FOR_PLAY} | given
        return _FOR_A_TRAINED_NET | given

    def as_params(self) -> dict[str, Any]:
        params = super().as_params()
        if self.start_games is None:
            del params["start_games"]
        return params

    @property
    def evaluation(self) -> Evaluation:
        return Evaluation(
            snapshot_games=self.rating_games,
            mcts_games=self.baseline_games,
            baseline_games=self.baseline_games,
            start_games=self.start_games or self.baseline_games,
        )

    @property
    def checkpoints_needed(self) -> int:
        return self.window

    def check(self, inputs: Mapping[str, Settings]) -> None:
        if "start" in inputs and (earlier := inputs["start"].as_params().get("hidden")):
            _check_size(self.hidden, earlier, self.start)

    def search_config(self, inputs: Mapping[str, SearchConfig]) -> SearchConfig:
        has_value_net = "start" in inputs and inputs["start"].net_kind == "value"
        if self.start != NOTHING and not has_value_net:
            raise NoughtsError(f"start: {self.start} has no value net.")
        if self.start == NOTHING and self.start_games:
            raise NoughtsError("start_games: it does nothing with no `start`. Remove it.")
        # Making the search for training checks its settings.
        self._training_search(self.simulations)
        return self._finished_search(inputs.get("start"))

    def completed(self, inputs: Mapping[str, Any]) -> Self:
        """Spells out the search settings that it inherits, unless its grid varies them."""
        start = self.start_agent(inputs)
        if start is None or "search" in self.grid:
            return self
        return self.model_copy(update={"search": self._finished_search(start.config).as_dict()})

    def start_agent(self, inputs: Mapping[str, Any]) -> SearchAgent | None:
        """Returns `start` as it plays by this entry's rules, where another's book does not hold."""
        start = inputs["start"]
        if start is None:
            return None
        book = start.book if start.game == self.game else {}
        return SearchAgent(start.config, start.net, book, game=self.game)

    def learn(self, context: Context) -> Iterator[Snapshot]:
        start = self.start_agent(context.inputs)
        model = self._first_model(start, context.seed).to(pick_device(self.device))
        # Step 0 is the start as it was before any pruning.
        first = self._player(start.net if start else model.integers(), RATING_SIMULATIONS)
        rival = copy.deepcopy(model)
        window: deque[Experience] = deque(maxlen=self.window)

        # Each checkpoint has one generation's games, and the last has the nets to go on from.
        done = 0
        for _, arrays in context.checkpoints:
            window.append(Experience(*(arrays[name] for name in Experience._fields)))
        if context.checkpoints:
            done, arrays = context.checkpoints[-1]
            model.set_floats(arrays)
            rival.set_floats(arrays, "rival_")
        else:
            yield Snapshot(0, first)

        for generation in range(done + 1, self.generations + 1):
            # With no start, generations 1, 2, 4, 8 and so on are what later ones are rated against.
            rivals_generation = _previous_power_of_two(generation)
            if rivals_generation == generation - 1:
                rival = copy.deepcopy(model)

            fresh = self._play(model, self.games, seeds.derive(context.seed, "games", generation))
            window.append(fresh)
            fresh_loss = _loss(model, fresh)
            loss = fit(
                model,
                gather(list(window)),
                steps=max(round(self.passes * len(fresh.targets) / self.batch_size), 1),
                batch_size=self.batch_size,
                learning_rate=self._peak_rate(generation),
                weighting=self.weighting,
                rng=seeds.generator(context.seed, "batches", generation),
            )

            metrics = {
                "train/loss": finite_loss(loss, generation),
                "train/loss_on_new_games": fresh_loss,
                "train/games": generation * self.games,
            }
            checkpoint = model.floats() | rival.floats("rival_") | fresh._asdict()
            rated_against = None
            if start:
                rated_against = 0, first
            elif rivals_generation:
                earlier = self._player(rival.integers(), RATING_SIMULATIONS)
                rated_against = rivals_generation, earlier
            agent = self._player(model.integers(), RATING_SIMULATIONS)
            yield Snapshot(generation, agent, metrics, checkpoint=checkpoint, rival=rated_against)

        config = self._finished_search(start.config if start else None)
        book = start.book if start else {}
        yield Snapshot(None, SearchAgent(config, model.integers(), book, game=self.game))

    def _first_model(self, start: SearchAgent | None, seed: int) -> ValueModel:
        """Returns a new net, or that of `start`, pruned to `hidden` units."""
        if start is None:
            return ValueModel(self.hidden, encoder=self.add_encoder)
        assert start.net is not None
        model = ValueModel.of(start.net, add_encoder=self.add_encoder)
        _check_size(self.hidden, model.shape.hidden, self.start)
        if model.shape.hidden == self.hidden:
            return model
        experience = self._play(model, PRUNING_GAMES, seeds.derive(seed, "pruning"))
        return pruned(model, self.hidden, _sample(experience))

    def _play(self, model: ValueModel, games: int, seed: int) -> Experience:
        plan = GamePlan(self.simulations, self.opening_plies, self.noise, self.trace)
        return play_generation(self._player(model.integers(), self.simulations), plan, games, seed)

    def _peak_rate(self, generation: int) -> float:
        done = (generation - 1) / max(self.generations - 1, 1)
        return float(self.learning_rate ** (1 - done) * self.learning_rate_end**done)

    def _finished_search(self, start: SearchConfig | None) -> SearchConfig:
        """Returns how the result searches: as its start does, but for the settings in `search`."""
        settings = {"guide": "value", **self.search}
        if start is None:
            return SearchConfig.of(settings, "value", "search")
        return start.changed(settings, "search")

    def _player(self, net: Net | None, simulations: int) -> SearchAgent:
        """Returns an agent that searches with the net as in training."""
        return SearchAgent(self._training_search(simulations), net, game=self.game)

    def _training_search(self, simulations: int) -> SearchConfig:
        if refused := self.training_search.keys() & _NOT_FOR_TRAINING:
            raise NoughtsError(
                f"training_search.{min(refused)}: self-play does not take it from here."
            )
        own: dict[str, JsonValue] = {
            "simulations": simulations,
            "exploration": self.exploration,
            "nodes": max(100 * simulations, 1000),
        }
        settings = _FOR_TRAINING | own | self.training_search
        return SearchConfig.of(settings, "value", "training_search")


def _previous_power_of_two(number: int) -> int:
    """Returns the greatest power of two below the number, or 0 if there is none."""
    # The shift to the left gives the least power of two that is not below the number.
    return (1 << (number - 1).bit_length()) >> 1


def _check_size(hidden: int, earlier: int, start: str) -> None:
    if hidden > earlier:
        raise NoughtsError(f"hidden: it can be at most {earlier}, as in {start}.")


def _sample(experience: Experience) -> Batch:
    states = experience.states[:SAMPLE_POSITIONS]
    return batch_of(states, np.zeros(len(states), dtype=np.int64))


def _loss(model: ValueModel, experience: Experience) -> float:
    """Measures the mean squared error of the values, on a sample of the positions."""
    with torch.no_grad():
        values = model(_sample(experience)).values
    return float(np.mean((values.cpu().numpy() - experience.targets[:SAMPLE_POSITIONS]) ** 2))
