"""What the deep reinforcement learners share: their games, their network and their returns."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.optim.lr_scheduler import CosineAnnealingLR

from noughts.agents.network import NetworkAgent
from noughts.envs.compiled import CompiledGames
from noughts.envs.spaces import Setup
from noughts.envs.vector import many_games
from noughts.games.catalog import get_game
from noughts.games.registry import GameName
from noughts.games.state import GameState
from noughts.kernels.structs import Structs
from noughts.learn.learner import (
    Context,
    Evaluation,
    Learner,
    Opponent,
    Snapshots,
    snapshot_steps,
)
from noughts.learn.torch_tools import (
    MASKED,
    Adam,
    Device,
    LearningRate,
    Width,
    finite_loss,
    pick_device,
)
from noughts.search.evaluator import Net
from noughts.search.network import DIGITS, KIND, blocks, facts, has_blocks, layer_sizes
from noughts.support.errors import NoughtsError
from noughts.support.metrics import Metrics
from noughts.support.progress import progress
from noughts.support.seeds import derive
from noughts.support.settings import Games, Settings

MAX_KEPT_NUMBERS = 10**9


class DeepRl(Learner):
    """A learner that trains one network on many games at once, in rounds."""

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
    rating_games: Games = 40
    """In Ultimate, games against each fixed baseline at every snapshot."""
    baseline_games: Games = 100
    """The same at the end, and against `mcts` too."""
    device: Device = "auto"

    @property
    def evaluation(self) -> Evaluation:
        return Evaluation(
            snapshot_games=self.rating_games,
            mcts_games=self.baseline_games,
            baseline_games=self.baseline_games,
            every_baseline=True,
        )

    @property
    def numbers_kept(self) -> int:
        """About how many numbers the learner holds in memory."""
        return self.environments

    def check(self, inputs: Mapping[str, Settings]) -> None:
        # A setup refuses more opening moves than the game can have.
        Setup(get_game(self.game), None, opening_plies=self.opening_plies)
        if self.numbers_kept > MAX_KEPT_NUMBERS:
            raise NoughtsError(
                f"environments: it would keep {4 * self.numbers_kept / 1e9:,.0f} GB of moves or "
                "nodes, and the limit is 4. Lower this, or how much is kept of each game."
            )

    def rounds(self, moves_each: int, optimiser: Adam) -> Iterator[int | None]:
        """Counts rounds of that many moves in every game, and lowers the rate after each.

        It yields the number of moves so far if a snapshot is due after the round, and else None.
        """
        moves_per_round = moves_each * self.environments
        rounds = math.ceil(self.steps / moves_per_round)
        snapshot_rounds = set(snapshot_steps(rounds, self.snapshots))
        schedule = CosineAnnealingLR(optimiser, rounds)
        for number in progress(range(1, rounds + 1), "Training"):
            yield number * moves_per_round if number in snapshot_rounds else None
            schedule.step()

    def start(self, context: Context) -> tuple["Play", "Network", Adam]:
        """Sets up the games, a new network and its optimiser."""
        device = pick_device(self.device)
        network = Network(context.game.side, self.hidden).to(device)
        # The targets move as it learns, so Adam gets a short memory for the gradients' size.
        optimiser = Adam(network, self.learning_rate, beta2=0.95)
        return Play(self, context, device), network, optimiser


class Play:
    """The vector environment, in tensors."""

    def __init__(self, settings: DeepRl, context: Context, device: torch.device) -> None:
        self.device = device
        opponent = context.inputs["opponent"]
        setup = Setup(context.game, opponent, "random", settings.opening_plies, "raise")
        self.env = many_games(setup, settings.environments)
        observations, _ = self.env.reset(seed=derive(context.seed, "games"))
        self.observations = self._tensor(observations)
        self.sign = 1 if opponent else -1
        """Turns the next observation's value into ours. In self-play it is the other side's."""

    @property
    def states(self) -> Structs[GameState]:
        """In self-play, the state of each game, for a search to start from."""
        assert isinstance(self.env.games, CompiledGames)
        return self.env.games.states

    def step(self, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Plays a move in each game, and returns the rewards, and 1 where the game goes on.

        Where it has ended, the next observation is a new game's.
        """
        observations, rewards, ended, *_ = self.env.step(actions)
        self.observations = self._tensor(observations)
        return self._tensor(rewards), self._tensor(~ended)

    def _tensor(self, array: Any) -> Tensor:
        return torch.as_tensor(array.astype(np.float32, copy=False), device=self.device)


class Network(nn.Module):
    """The network that is trained. `search/network.py` gives its shape, and runs it in NumPy."""

    blocks: Tensor
    digits: Tensor
    facts: Tensor

    def __init__(self, side: int, hidden: list[int]) -> None:
        super().__init__()
        self.shape = {"side": side, "hidden": hidden}
        self.layers = nn.ModuleList(nn.Linear(*sizes) for sizes in layer_sizes(side, hidden))
        self.has_blocks = has_blocks(side)
        if self.has_blocks:
            self.register_buffer("blocks", torch.tensor(blocks(side)).flatten())
            self.register_buffer("digits", torch.tensor(DIGITS))
            self.register_buffer("facts", torch.tensor(facts()))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Returns an output for each action, which is MASKED where that is illegal, and a value."""
        first, *dense = self.layers
        signal = observations.flatten(1)
        # On a board of several blocks, the first layer reads each with what the rules say of it.
        if self.has_blocks:
            squares = signal.index_select(1, self.blocks).view(-1, len(DIGITS))
            known = self.facts.index_select(0, (squares @ self.digits).long())
            signal = torch.cat([squares, known], dim=1)
        signal = first(signal).view(len(observations), -1)
        for layer in dense:
            signal = layer(signal.relu_())
        outputs = signal[:, :-1].where(masks(observations), MASKED)
        values = signal[:, -1].tanh()
        return outputs, values

    def as_net(self) -> Net:
        weights = self.layers.state_dict().items()
        return Net(KIND, self.shape, {name: part.cpu().numpy().copy() for name, part in weights})

    def as_agent(self, game: GameName, *, gives_values: bool = False) -> NetworkAgent:
        return NetworkAgent(self.as_net(), gives_values, game=game)


def masks(observations: Tensor) -> Tensor:
    """Reads which actions are legal from the last plane of each observation."""
    return observations.view(len(observations), 3, -1)[:, 2] > 0


def draw(logits: Tensor) -> Tensor:
    """Draws an action for each row from the softmax of its logits, by the Gumbel-max trick."""
    uniform = torch.rand_like(logits).clamp_(min=1e-20)
    gumbel = -(-uniform.log()).log()
    return (logits + gumbel).argmax(dim=1)


def lambda_returns(rewards: Tensor, discounts: Tensor, values: Tensor, trace: float) -> Tensor:
    """Computes the lambda-return of each move, as (moves, games).

    `values` has one more row than the others, for the positions after the last move.
    """
    returns = values.clone()
    for move in reversed(range(len(rewards))):
        ahead = trace * returns[move + 1] + (1 - trace) * values[move + 1]
        returns[move] = rewards[move] + discounts[move] * ahead
    return returns[:-1]


def losses(step: int, **parts: Tensor) -> Metrics:
    """Turns the latest batch's losses into metrics, and stops a run that has diverged."""
    return {f"train/{name}": finite_loss(part.item(), step) for name, part in parts.items()}


class Replay:
    """A replay buffer: a ring that keeps the latest rows of several tensors."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._added = 0
        self._columns: list[Tensor] = []

    def add(self, *columns: Tensor) -> None:
        if not self._columns:
            self._columns = [new.new_empty(self._capacity, *new.shape[1:]) for new in columns]
        count = min(len(columns[0]), self._capacity)
        places = (self._added + torch.arange(count, device=columns[0].device)) % self._capacity
        for kept, new in zip(self._columns, columns, strict=True):
            kept[places] = new[-count:]
        self._added += count

    def sample(self, count: int) -> list[Tensor]:
        """Draws that many rows, with replacement."""
        filled = min(self._added, self._capacity)
        rows = torch.randint(filled, (count,), device=self._columns[0].device)
        return [column.index_select(0, rows) for column in self._columns]
