"""The settings of tic-tac-toe entries in `params.yaml`."""

from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator

from noughts.core.experiments.grid import Experiment
from noughts.core.settings import Settings

Reward = Annotated[float, Field(ge=-1e9, le=1e9)]
Share = Annotated[float, Field(ge=0, le=1)]


class GamesDataset(Settings):
    """Games that an agent plays against itself."""

    kind: Literal["games"] = "games"
    """The kind of dataset."""
    source: str
    """The agent that plays, such as `models/perfect`."""
    games: int = Field(default=5000, ge=1, le=1_000_000)
    """How many games to play."""
    noise: Share = 0.0
    """The chance that a move is random instead. Such rows are flagged, and learners skip them."""


class LabelledDataset(Settings):
    """Every position, with a row for each move that a teacher might play there."""

    kind: Literal["labelled"]
    """The kind of dataset."""
    source: str
    """The teacher, such as `models/perfect`."""
    boards: Literal["reachable", "all"] = "reachable"
    """`all` is every board with a free cell, legal or not, with X to move."""
    equal_moves: bool = False
    """Also list each move that has the same minimax value as one of the teacher's."""

    @model_validator(mode="after")
    def _only_rules_label_illegal_boards(self) -> Self:
        if self.boards == "all" and (self.source != "models/heuristic_classic" or self.equal_moves):
            raise ValueError(
                "`boards: all` includes boards that no game reaches, so it needs "
                "`source: models/heuristic_classic` and no `equal_moves`"
            )
        return self


class Tabular(Experiment):
    chosen_by = "algorithm"

    opponent: str
    """Whom to prepare for: an agent such as `models/random`, or `models/self`."""
    discount: float = Field(default=0.9, gt=0, le=1)
    """Gamma: what a reward is worth one turn earlier."""
    draw_reward: Reward = 0.0
    """The reward for a draw."""


class ValueIteration(Tabular):
    """Planning with a known opponent. Against `models/self` it is minimax."""

    algorithm: Literal["value_iteration"]
    """The method."""
    sweeps: int = Field(default=20, ge=1, le=1000)
    """The most sweeps to make. It stops sooner when nothing changes."""
    choose: Literal["best_worth", "most_harm"] = "best_worth"
    """`most_harm` moves to the board whose own value is worst for the opponent."""
    safe: bool = False
    """Consider only the moves that keep the minimax value, and so never lose."""


class ModelFree(Tabular):
    """Learning from played games. The defaults are the published ones."""

    algorithm: Literal["monte_carlo", "sarsa", "q_learning"]
    """The method."""
    episodes: int = Field(default=100_000, ge=1, le=10**10)
    """How many games to learn from."""
    alpha: float = Field(default=0.01, gt=0, le=1)
    """The step size."""
    alpha_end: Share | None = None
    """If set, alpha moves in a straight line to this value."""
    average: bool = False
    """Ignore alpha, and keep the plain mean of all targets, as classic Monte Carlo does."""
    epsilon: Share = 0.1
    """The chance of exploring with a random move."""
    epsilon_end: Share | None = None
    """If set, epsilon moves in a straight line to this value."""
    exploring_starts: bool = False
    """Start each game with a random move from a random position."""
    max_over: Literal["legal", "all_cells"] = "legal"
    """What Q-learning takes its max over. The published one includes occupied cells."""
    symmetry: bool = False
    """Share what is learned between rotations and reflections."""
    seats: Literal["both", "x", "o"] = "both"
    """The seats in which to learn."""
    win_reward: Reward = 10.0
    """The reward for a win."""
    loss_reward: Reward = -10.0
    """The reward for a loss."""
    snapshots: int = Field(default=20, ge=1, le=1000)
    """How many points the learning curves have."""

    @model_validator(mode="after")
    def _only_q_learning_takes_a_max(self) -> Self:
        if self.max_over != "legal" and self.algorithm != "q_learning":
            raise ValueError("`max_over` applies to `algorithm: q_learning` alone")
        return self


class Supervised(Experiment):
    dataset: str
    """The data to learn from, such as `data/random_games`."""
    rows: Literal["all", "won_games", "winner_moves"] = "all"
    """`won_games`, as published, credits both sides' moves to the winner, bar the first move."""
    augment: bool = False
    """Add every rotation and reflection of each training row."""
    max_rows: int | None = Field(default=None, ge=1)
    """Train on a random sample of at most this many rows for each side."""
    holdout: float = Field(default=0.2, ge=0, le=0.9)
    """The share of canonical boards kept out of training, to score on. 0 skips that."""
    refit: bool = True
    """After scoring, train again on all rows. Otherwise the scored model is the one that plays."""


class Estimator(Supervised):
    """Any class with `fit` and `predict_proba`."""

    estimator: str
    """Its import path, such as `sklearn.ensemble.RandomForestClassifier`."""
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    """Its own keyword arguments."""
    calibrate: bool = False
    """Derive probabilities from its decision function, for an estimator such as SVC."""
    head: Literal["cell", "row_and_column"] = "cell"
    """One nine-way classifier, or, as published, one for the row and one for the column."""


class Network(Supervised):
    """A multi-layer perceptron that sees the board from the mover's side."""

    hidden: list[Annotated[int, Field(ge=1, le=4096)]] = Field(default=[128, 64], max_length=16)
    """The sizes of the hidden layers."""
    epochs: int = Field(default=100, ge=1, le=100_000)
    """How many passes to make over the data."""
    batch_size: int = Field(default=32, ge=1)
    """Rows in each step of Adam."""
    learning_rate: float = Field(default=0.001, gt=0)
    """Adam's step size."""
    anneal: bool = False
    """Lower the learning rate to zero along half a cosine."""
    softmax_twice: bool = False
    """Feed probabilities, not logits, to the cross-entropy, as published."""
    mask: bool = True
    """Leave occupied cells out of the softmax in training."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`auto` is CUDA where there is one."""
    snapshots: int = Field(default=20, ge=1, le=1000)
    """How many points the learning curves have."""


class OwnAgent(Experiment):
    """Your own agent: a Python class, or a table in the form that `noughts export` prints."""

    source: str
    """A `.py` or `.csv` file, such as `agents/plain_q_learner.py`."""
    class_name: str | None = None
    """Which class, if the file has several with a `probabilities` method."""
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    """The class's own keyword arguments."""
    timeout: float = Field(default=600, gt=0, le=86_400)
    """The seconds that it may take to learn and to answer, for each seed."""
