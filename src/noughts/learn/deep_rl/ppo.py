"""Proximal policy optimisation, over the legal moves.

Sources: PPO (Schulman et al., 2017), GAE (Schulman et al., 2016), and invalid action masking
(Huang and Ontañón, 2022).
"""

from collections.abc import Iterator
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import mse_loss

from noughts.games.catalog import get_game
from noughts.learn.deep_rl.learner import DeepRl, Network, Play, draw, lambda_returns, losses
from noughts.learn.learner import Context, Snapshot
from noughts.support.settings import Share


class Ppo(DeepRl):
    """Each round is a rollout, and then a few passes over it. It plays its likeliest move."""

    algorithm: Literal["ppo"]
    rollout: int = Field(default=8, ge=1, le=10_000)
    """Moves in every game in each round."""
    epochs: int = Field(default=2, ge=1, le=1000)
    """Passes over each rollout."""
    clip: float = Field(default=0.2, gt=0, le=100)
    """How far a move's chance may change in a round, as a share of itself, and still gain."""
    entropy: float = Field(default=0.15, ge=0, le=100)
    """The weight of the bonus for keeping several moves likely."""
    discount: float = Field(default=1.0, gt=0, le=1)
    """Gamma: what a reward is worth one step earlier."""
    trace: Share = 0.5
    """GAE's lambda: 0 trusts the next position's value, and 1 waits for the result."""

    @property
    def numbers_kept(self) -> int:
        return 6 * len(get_game(self.game).moves) * self.rollout * self.environments

    def learn(self, context: Context) -> Iterator[Snapshot]:
        play, network, optimiser = self.start(context)
        yield Snapshot(0, network.as_agent(self.game))

        for due in self.rounds(self.rollout, optimiser):
            seen, actions, old_log_chances, advantages, returns = self._roll_out(play, network)
            for _ in range(self.epochs):
                shuffled = torch.randperm(len(seen), device=play.device)
                for batch in torch.split(shuffled, self.batch_size):
                    logits, values = network(seen[batch])
                    log_policy = logits.log_softmax(dim=1)
                    log_chances = log_policy.gather(1, actions[batch])[:, 0]
                    ratio = (log_chances - old_log_chances[batch]).exp()
                    clipped = ratio.clamp(1 - self.clip, 1 + self.clip)
                    gain = torch.min(ratio * advantages[batch], clipped * advantages[batch]).mean()
                    value_loss = mse_loss(values, returns[batch])
                    entropy = -(log_policy.exp() * log_policy).sum(dim=1).mean()
                    optimiser.descend(value_loss - gain - self.entropy * entropy)
            if due:
                metrics = losses(due, value_loss=value_loss, entropy=entropy)
                yield Snapshot(due, network.as_agent(self.game), metrics)

    @torch.no_grad()
    def _roll_out(self, play: Play, network: Network) -> list[Tensor]:
        """Plays a rollout, and returns what the loss needs to know of each move."""
        moves = []
        for _ in range(self.rollout):
            seen = play.observations
            logits, values = network(seen)
            actions = draw(logits)[:, None]
            log_chances = logits.log_softmax(dim=1).gather(1, actions)[:, 0]
            rewards, goes_on = play.step(actions)
            moves.append((seen, actions, log_chances, values, rewards, goes_on))
        seen, actions, log_chances, values, rewards, goes_on = map(
            torch.stack, zip(*moves, strict=True)
        )
        _, last_values = network(play.observations)
        ahead = torch.cat([values, last_values[None]])
        returns = lambda_returns(rewards, self.discount * play.sign * goes_on, ahead, self.trace)
        # The lambda-return less the value is the generalised advantage estimate.
        advantages = returns - values
        return [part.flatten(0, 1) for part in (seen, actions, log_chances, advantages, returns)]
