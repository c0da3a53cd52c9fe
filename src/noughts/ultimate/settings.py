"""The settings of Ultimate entries in `params.yaml`."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from noughts.core.experiments.grid import Experiment
from noughts.core.settings import Settings

RuleSet = Literal["ultimate", "ultimate-count"]
RULE_SETS: tuple[RuleSet, ...] = get_args(RuleSet)
NetKind = Literal["move_value", "cell"]
Games = Annotated[int, Field(ge=1, le=10**8)]
Width = Annotated[int, Field(ge=1, le=4096)]
Simulations = Annotated[int, Field(ge=1, le=10**9)]
MAX_HIDDEN = 256


class Search(Settings):
    """How an agent searches. The defaults are `mcts`. These can also follow an agent's name."""

    simulations: Simulations = 10_000
    """Simulations for each move, when there is no clock."""
    exploration: float = Field(default=0.9, ge=0, le=100)
    """The weight of UCB's exploration term, for values that run from -1 to 1."""
    playout: Literal["smart", "uniform"] = "smart"
    """How a game is played out from a leaf."""
    hints: float = Field(default=1.0, ge=0, le=100)
    """The weight of first impressions: taking a small board is good, and giving a free move bad."""
    prior_visits: int = Field(default=2, ge=0, le=10**6)
    """Each move starts as if it had drawn this many playouts, so that one result says less."""
    expand_after: int = Field(default=2, ge=0, le=10**6)
    """The visits that a leaf needs before it gets children."""
    nodes: int = Field(default=4_000_000, ge=100, le=100_000_000)
    """The most nodes in the tree, at 64 bytes each. A full tree is searched on without growing."""
    reuse: bool = True
    """Keep what is still of use from the last move's tree."""
    guide: Literal["none", "threshold", "bias", "top_k", "value"] = "none"
    """How to use a net: prune by a threshold, bias, keep the top cells, or replace the playouts."""
    minimax: float = Field(default=0.5, ge=0, le=1)
    """With a value net, the weight of a move's minimax value against its mean."""
    puct: float = Field(default=0.0, ge=0, le=100)
    """With a value net, the weight of a second exploration term, for the moves that it likes."""
    caution: float = Field(default=0.0, ge=0, le=100)
    """Play the move with the best value less this many times its doubt. 0 is the most visited."""
    threshold: float = Field(default=0.5, ge=0, le=1)
    """Keep the moves with a higher chance to win than this, or all if there are none."""
    bias: float = Field(default=0.2, ge=0, le=100)
    """The weight of the net's prediction beside the win ratio."""
    top_k: int = Field(default=4, ge=1, le=9)
    """How many cells to keep."""
    endgame_boards: int = Field(default=4, ge=0, le=9)
    """Once this many small boards are closed, drop the classic net. 9 never does."""
    bank_share: float = Field(default=0.06, ge=0, le=1)
    """With a time bank, the share of it to spend on a move, on top of the time per move."""

    def needs_net(self) -> str | None:
        return {"none": None, "top_k": "cell", "value": "value"}.get(self.guide, "move_value")


# The settings that suit a self-taught net.
VALUE_SEARCH = Search(
    guide="value",
    exploration=0.12,
    puct=0.7,
    expand_after=0,
    prior_visits=3,
    minimax=0.35,
    caution=0.6,
)


class SearchEntry(Search, Experiment):
    """A searching agent, and how many games to measure it with."""

    game: RuleSet = "ultimate"
    """The rule set to measure it on. Its net and book must be for the same one."""
    net: str
    """A classic net such as `models/move_value_net`, or `models/none`."""
    book: str
    """An opening book such as `models/opening_book`, or `models/none`."""
    games: Games = 200
    """Games against `mcts` at equal simulations."""
    yardstick_games: Games = 100
    """Games against each fixed yardstick."""


class UltimateDataset(Settings):
    """Games that an agent plays against itself, with a row for each position."""

    game: RuleSet = "ultimate"
    """The rule set."""
    source: str
    """The agent that plays: `models/random`, `models/mcts` or an entry of `search`."""
    games: int = Field(default=1000, ge=1, le=10**7)
    """How many games to play."""
    simulations: Simulations | None = None
    """Simulations for each move, in place of the agent's own setting."""
    opening_plies: int = Field(default=2, ge=0, le=16)
    """Random moves at the start of each game, for variety. They get no rows."""


class ClassicNetwork(Experiment):
    """One of the classic bot's nets. It is for the rule set of its dataset."""

    kind: NetKind
    """`move_value` predicts whether the mover wins, and `cell` which cell the winner plays."""
    dataset: str
    """The games to learn from, such as `data/ultimate_expert`."""
    hidden: tuple[Width, Width] = (400, 200)
    """The sizes of the two hidden layers."""
    epochs: int = Field(default=3, ge=1, le=10_000)
    """How many passes to make over the data."""
    batch_size: int = Field(default=256, ge=1)
    """Rows in each step of Adam."""
    learning_rate: float = Field(default=0.001, gt=0)
    """Adam's step size."""
    augment: bool = True
    """Show each row in a random one of its eight symmetries."""
    holdout: float = Field(default=0.1, gt=0, le=0.9)
    """The share of games kept out of training, to score on."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`auto` is CUDA where there is one."""


class Book(Settings):
    """The first move and the replies to every opening, chosen by simulated games."""

    game: RuleSet = "ultimate"
    """The rule set."""
    games: int = Field(default=50_000, ge=1, le=10**9)
    """Games simulated after each first move, and after each reply."""
    playout: Literal["smart", "uniform"] = "smart"
    """How they are played."""


class SelfPlay(Experiment):
    """An agent whose value net learns from its own games alone."""

    game: RuleSet = "ultimate"
    """The rule set."""
    start: str
    """An earlier entry to go on from, for either rule set, or `models/none` for random weights."""
    hidden: int = Field(default=128, ge=1, le=MAX_HIDDEN)
    """Hidden units. With more than 256, the output's sum could overflow 32 bits."""
    generations: int = Field(default=20, ge=1, le=100_000)
    """Rounds of playing and training."""
    games: int = Field(default=2000, ge=1, le=10**6)
    """Games in each generation."""
    simulations: int = Field(default=100, ge=1, le=10_000)
    """Simulations for each move of those games. Each one values all of a leaf's children."""
    exploration: float = Field(default=0.15, ge=0, le=100)
    """Exploration in those games and in rating, where the search is too short to need `puct`."""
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
    batch_size: int = Field(default=512, ge=1, le=65_536)
    """Rows in each step of Adam."""
    learning_rate: float = Field(default=0.003, gt=0)
    """Adam's peak step size in the first generation."""
    learning_rate_end: float = Field(default=0.001, gt=0)
    """The same in the last. In between it shrinks by a constant factor."""
    rating_games: Games = 40
    """Games with which to rate each generation."""
    yardstick_games: Games = 100
    """Games against `mcts` and against each fixed yardstick, at the end."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`auto` is CUDA where there is one."""
