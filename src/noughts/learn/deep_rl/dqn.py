"""Double DQN: Q-learning with a network, from a replay buffer, over the legal moves.

Sources: DQN (Mnih et al., 2015) and Double DQN (van Hasselt et al., 2016).
"""

import copy
from collections.abc import Iterator
from typing import Literal

import torch
from pydantic import Field
from torch.nn.functional import mse_loss

from noughts.games.catalog import get_game
from noughts.learn.deep_rl.learner import DeepRl, Replay, losses, masks
from noughts.learn.learner import Context, Snapshot
from noughts.support.settings import Share


class Dqn(DeepRl):
    """Each round is one move in every game, and one step of Adam."""

    algorithm: Literal["dqn"]
    epsilon: Share = 0.3
    """The chance of exploring with a random move."""
    discount: float = Field(default=0.99, gt=0, le=1)
    """Gamma: what a reward is worth one step earlier."""
    replay: int = Field(default=10_000, ge=1)
    """How many of the latest moves to draw batches from."""
    target_every: int = Field(default=20, ge=1)
    """Rounds between two copies of the network into the target network."""

    @property
    def numbers_kept(self) -> int:
        return 6 * len(get_game(self.game).moves) * self.replay

    def learn(self, context: Context) -> Iterator[Snapshot]:
        play, network, optimiser = self.start(context)
        target, replay = copy.deepcopy(network), Replay(self.replay)
        yield Snapshot(0, network.as_agent(self.game, gives_values=True))

        for number, due in enumerate(self.rounds(1, optimiser)):
            with torch.no_grad():
                seen = play.observations
                q, _ = network(seen)
                explores = torch.rand_like(q[:, :1]) < self.epsilon
                actions = torch.where(explores, torch.rand_like(q) + masks(seen), q).argmax(dim=1)
                rewards, goes_on = play.step(actions)
                replay.add(seen, actions[:, None], rewards, goes_on, play.observations)

                seen, actions, rewards, goes_on, after = replay.sample(self.batch_size)
                # The network picks the next move, and the target network says what it is worth.
                best = network(after)[0].argmax(dim=1, keepdim=True)
                ahead = target(after)[0].gather(1, best)[:, 0]
                wanted = rewards + self.discount * goes_on * play.sign * ahead

            loss = mse_loss(network(seen)[0].gather(1, actions)[:, 0], wanted)
            optimiser.descend(loss)
            if number % self.target_every == 0:
                target.load_state_dict(network.state_dict())
            if due:
                agent = network.as_agent(self.game, gives_values=True)
                yield Snapshot(due, agent, losses(due, loss=loss))
