"""What the deep reinforcement learners share: their games, their network and their returns."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from noughts.agents.network import NetworkAgent
from noughts.envs.spaces import Setup
from noughts.envs.vector import many_games
from noughts.games.game import get_game
from noughts.games.registry import GameName
from noughts.learn.learner import (
    Context,
    Evaluation,
    Learner,
    Opponent,
    Snapshots,
    snapshot_steps,
)
from noughts.learn.torch_tools import (
    Adam,
    Device,
    LearningRate,
    Width,
    finite_loss,
    half_cosine,
    pick_device,
)
from noughts.search.evaluator import Net
from noughts.search.network import DIGITS, KIND, blocks, facts, layer_sizes
from noughts.support.errors import NoughtsError
from noughts.support.metrics import Metrics
from noughts.support.progress import progress
from noughts.support.seeds import derive
from noughts.support.settings import Games, Settings

# Low enough that a softmax gives it nothing, and a max never picks it, but finite.
MASKED = -1e9
MAX_KEPT_NUMBERS = 10**9


class DeepRl(Learner):
    game: GameName = "tictactoe"
    opponent: Opponent
    """Any agent, such as `models/random`, or `models/self`."""
    steps: int = Field(default=500_000, ge=1, le=10**10)
    """How many moves of its own to learn from, rounded up to whole rounds."""
    environments: int = Field(default=256, ge=1, le=16_384)
    """How many games go on at once."""
    opening_plies: int = Field(default=6, ge=0, le=80)
    """Each game starts with up to this many random moves, so that it sees all kinds of boards."""
    hidden: list[Width] = Field(default=[128, 128], min_length=1, max_length=16)
    """The sizes of the hidden layers. The first is shared by the small boards."""
    learning_rate: LearningRate = 0.005
    """Adam's first step size. It falls to zero along half a cosine."""
    batch_size: int = Field(default=512, ge=1, le=65_536)
    """Moves in each step of Adam."""
    snapshots: Snapshots = 20
    """How many points the learning curves have."""
    rating_games: Games = 40
    """In Ultimate, games against each fixed baseline at every snapshot."""
    baseline_games: Games = 100
    """The same at the end, and against `mcts` too."""
    device: Device = "auto"

    @property
    def evaluation(self) -> Evaluation:
        games = self.rating_games, self.baseline_games, self.baseline_games
        return Evaluation(*games, every_baseline=True)

    @property
    def numbers_kept(self) -> int:
        """About how many it holds in memory."""
        return self.environments

    def check(self, inputs: Mapping[str, Settings]) -> None:
        Setup(get_game(self.game), None, opening_plies=self.opening_plies)
        if self.numbers_kept > MAX_KEPT_NUMBERS:
            raise NoughtsError(
                f"environments: it would keep {4 * self.numbers_kept / 1e9:,.0f} GB of moves or "
                "nodes, and the limit is 4. Lower this, or how much is kept of each game."
            )

    def rounds(self, moves_each: int, optimiser: Adam) -> Iterator[int | None]:
        """For each round of that many moves in every game: the step, if a snapshot is due."""
        total = -(-self.steps // (size := moves_each * self.environments))
        due = set(snapshot_steps(total, self.snapshots))
        for done in progress(range(total), "Training"):
            optimiser.rate = self.learning_rate * half_cosine(done / total)
            yield (done + 1) * size if done + 1 in due else None

    def start(self, context: Context) -> tuple["Play", "Network", Adam]:
        device = pick_device(self.device)
        network = Network(context.game.side, self.hidden).to(device)
        # The targets move as it learns, so Adam gets a short memory for the gradients' size.
        return Play(self, context, device), network, Adam(network, self.learning_rate, beta2=0.95)


class Play:
    """The vector environment, in tensors."""

    def __init__(self, settings: DeepRl, context: Context, device: torch.device) -> None:
        opponent, self.device = context.inputs["opponent"], device
        setup = Setup(context.game, opponent, "random", settings.opening_plies, "raise")
        self.env = many_games(setup, settings.environments)
        self.observations = self._tensor(self.env.reset(seed=derive(context.seed, "games"))[0])
        self.sign = 1 if opponent else -1
        """Turns the next observation's value into ours. In self-play it is the other side's."""

    def step(self, actions: Tensor) -> tuple[Tensor, Tensor]:
        """The rewards, and 1 where the game goes on. Elsewhere the observation is a new game's."""
        observations, rewards, ended, *_ = self.env.step(actions)
        self.observations = self._tensor(observations)
        return self._tensor(rewards), self._tensor(~ended)

    def _tensor(self, array: Any) -> Tensor:
        return torch.as_tensor(array.astype(np.float32, copy=False), device=self.device)


class Network(nn.Module):
    """`search/network.py` has its shape, and runs the same in NumPy."""

    blocks: Tensor
    digits: Tensor
    facts: Tensor

    def __init__(self, side: int, hidden: list[int]) -> None:
        super().__init__()
        self.shape = {"side": side, "hidden": hidden}
        self.layers = nn.ModuleList(nn.Linear(*sizes) for sizes in layer_sizes(side, hidden))
        self.register_buffer("blocks", torch.tensor(blocks(side)).flatten())
        self.register_buffer("digits", torch.tensor(DIGITS))
        self.register_buffer("facts", torch.tensor(facts(side)))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """An output for each action, which is MASKED where that is illegal, and a value."""
        first, *dense = self.layers
        signal = observations.flatten(1)
        if self.facts.numel():
            squares = signal.index_select(1, self.blocks).view(-1, len(DIGITS))
            known = self.facts.index_select(0, (squares @ self.digits).long())
            signal = torch.cat([squares, known], dim=1)
        signal = first(signal).view(len(observations), -1)
        for layer in dense:
            signal = layer(signal.relu_())
        return signal[:, :-1].where(masks(observations), MASKED), signal[:, -1].tanh()

    def as_net(self) -> Net:
        weights = self.layers.state_dict().items()
        return Net(KIND, self.shape, {name: part.cpu().numpy().copy() for name, part in weights})

    def as_agent(self, game: GameName, *, gives_values: bool = False) -> NetworkAgent:
        return NetworkAgent(self.as_net(), gives_values, game=game)


def masks(observations: Tensor) -> Tensor:
    return observations.view(len(observations), 3, -1)[:, 2] > 0


def draw(logits: Tensor) -> Tensor:
    """An action for each row, by the softmax. This is the Gumbel-max trick."""
    return (logits - (-torch.rand_like(logits).clamp_(min=1e-20).log()).log()).argmax(dim=1)


def lambda_returns(rewards: Tensor, discounts: Tensor, values: Tensor, trace: float) -> Tensor:
    """For (moves, games). `values` has one more row, for the positions after the last move."""
    returns = values.clone()
    for move in reversed(range(len(rewards))):
        ahead = trace * returns[move + 1] + (1 - trace) * values[move + 1]
        returns[move] = rewards[move] + discounts[move] * ahead
    return returns[:-1]


def losses(step: int, **parts: Tensor) -> Metrics:
    """Those of the latest batch."""
    return {f"train/{name}": finite_loss(part.item(), step) for name, part in parts.items()}


class Replay:
    """The latest rows of several tensors."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._added, self._columns = capacity, 0, list[Tensor]()

    def add(self, *columns: Tensor) -> None:
        self._columns = self._columns or [
            column.new_empty(self._capacity, *column.shape[1:]) for column in columns
        ]
        columns = tuple(column[-self._capacity :] for column in columns)
        rows = self._added + torch.arange(len(columns[0]), device=columns[0].device)
        for kept, column in zip(self._columns, columns, strict=True):
            kept[rows % self._capacity] = column
        self._added += len(rows)

    def sample(self, count: int) -> list[Tensor]:
        filled, device = min(self._added, self._capacity), self._columns[0].device
        rows = torch.randint(filled, (count,), device=device)
        return [column.index_select(0, rows) for column in self._columns]
