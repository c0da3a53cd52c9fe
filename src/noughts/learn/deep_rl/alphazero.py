"""AlphaZero: a network guides a search, and learns the search's moves and its games' results.

Sources: AlphaZero (Silver et al., 2018), with the symmetries of AlphaGo Zero (Silver et al., 2017).
"""

import functools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import cross_entropy, mse_loss

from noughts.agents.agent import Agent
from noughts.agents.searching import SearchAgent
from noughts.games.catalog import get_game
from noughts.learn.deep_rl.learner import (
    DeepRl,
    Network,
    Play,
    Replay,
    draw,
    lambda_returns,
    losses,
)
from noughts.learn.deep_rl.search_policy import SearchPolicy
from noughts.learn.learner import Context, Evaluation, Opponent, Snapshot
from noughts.search.batched import SETTINGS, Judgement, Planes
from noughts.search.network import KIND
from noughts.search.settings import SearchConfig
from noughts.support.errors import NoughtsError
from noughts.support.seeds import derive, generator
from noughts.support.settings import ITSELF, Settings, Share


class AlphaZero(DeepRl):
    """Each round is a rollout of searched moves, and then steps of Adam."""

    algorithm: Literal["alphazero"]
    opponent: Opponent
    """It must be `models/self`."""
    simulations: int = Field(default=32, ge=2, le=10_000)
    """Simulations for each move in training."""
    play_simulations: int = Field(default=32, ge=0, le=10**6)
    """The same for the agent that it makes. With 0, the network plays alone."""
    puct: float = Field(default=1.5, ge=0, le=100)
    """The weight of PUCT's exploration term."""
    noise: Share = 0.25
    """The share of Dirichlet noise in the root's priors."""
    dirichlet: float = Field(default=1.0, ge=0.01, le=100)
    """That noise's alpha. A small one puts it all on a few moves."""
    rollout: int = Field(default=8, ge=1, le=10_000)
    """Moves in every game in each round."""
    trace: Share = 0.8
    """Lambda. At 1 the value learns the result, as published, or the last search of a rollout."""
    replay: int = Field(default=50_000, ge=1)
    """How many of the latest moves to draw batches from."""
    passes: float = Field(default=4.0, gt=0, le=1000)
    """Training rows drawn for each new move."""

    @property
    def evaluation(self) -> Evaluation:
        return replace(super().evaluation, simulations=None)

    @property
    def numbers_kept(self) -> int:
        each_game = 8 * self.simulations + 8 * self.rollout
        return len(get_game(self.game).moves) * (4 * self.replay + each_game * self.environments)

    def check(self, inputs: Mapping[str, Settings]) -> None:
        super().check(inputs)
        if self.opponent != ITSELF:
            raise NoughtsError(f"opponent: AlphaZero plays itself. Write {ITSELF}.")

    def search_config(self, inputs: Mapping[str, SearchConfig]) -> SearchConfig | None:
        return self._search(self.play_simulations) if self.play_simulations else None

    def learn(self, context: Context) -> Iterator[Snapshot]:
        play, network, optimiser = self.start(context)
        config = self._search(self.simulations)
        seed = derive(context.seed, "search")
        searches = SearchPolicy(context.game, config, self.environments, seed)
        replay = Replay(self.replay)
        rng = generator(context.seed, "noise")
        symmetries = torch.tensor(context.game.symmetries, device=play.device)
        batches = math.ceil(self.passes * self.rollout * self.environments / self.batch_size)
        yield Snapshot(0, self._agent(network))

        for due in self.rounds(self.rollout, optimiser):
            replay.add(*self._play_itself(play, network, searches, rng))
            for _ in range(batches):
                seen, policy, result = replay.sample(self.batch_size)
                # Each row is shown in a random one of the board's symmetries.
                turn = symmetries[torch.randint(len(symmetries), (self.batch_size,))]
                logits, values = network(seen.gather(2, turn[:, None].expand_as(seen)))
                policy_loss = cross_entropy(logits, policy.gather(1, turn))
                value_loss = mse_loss(values, result)
                optimiser.descend(policy_loss + value_loss)
            if due:
                metrics = losses(due, policy_loss=policy_loss, value_loss=value_loss)
                yield Snapshot(due, self._agent(network), metrics)

    @torch.no_grad()
    def _play_itself(
        self, play: Play, network: Network, searches: SearchPolicy, rng: np.random.Generator
    ) -> list[Tensor]:
        """Play a rollout. Return its positions, the search's policy in each, and their returns."""

        def evaluate(observations: Planes, noise: float = 0.0) -> Judgement:
            logits, values = network(torch.as_tensor(observations, device=play.device))
            priors = logits.softmax(dim=1).cpu().numpy()
            if noise:
                # Gamma variates, divided by their sum, are a draw from the Dirichlet distribution.
                shares = rng.gamma(self.dirichlet, size=priors.shape) * (priors > 0) + 1e-30
                priors = (1 - noise) * priors + noise * shares / shares.sum(axis=1, keepdims=True)
            return priors, values.cpu().numpy()

        at_root = functools.partial(evaluate, noise=self.noise)
        moves = []
        for _ in range(self.rollout):
            seen = play.observations.flatten(2)
            found = searches.search(play.states, seen.cpu().numpy(), at_root, evaluate)
            policy, values = (torch.as_tensor(part, device=play.device) for part in found)
            rewards, goes_on = play.step(draw(policy.log()))
            moves.append((seen, policy, values, rewards, goes_on))

        seen, policy, values, rewards, goes_on = map(torch.stack, zip(*moves, strict=True))
        _, last_values = network(play.observations)
        ahead = torch.cat([values, last_values[None]])
        results = lambda_returns(rewards, play.sign * goes_on, ahead, self.trace)
        return [part.flatten(0, 1) for part in (seen, policy, results)]

    def _search(self, simulations: int) -> SearchConfig:
        own = {"guide": KIND, "simulations": simulations, "puct": self.puct}
        return SearchConfig.of(SETTINGS | own, KIND)

    def _agent(self, network: Network) -> Agent:
        if config := self.search_config({}):
            return SearchAgent(config, network.as_net(), game=self.game)
        return network.as_agent(self.game)
