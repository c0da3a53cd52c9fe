"""sb3-contrib's MaskablePPO, in a Noughts environment. It needs `pip install sb3-contrib`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO

import noughts
from noughts.envs import gymnasium_env

SNAPSHOTS = 10


class MaskedPpo:
    def __init__(
        self, seed: int = 1, game: Any = "tictactoe", opponent: str = "random", steps: int = 50_000
    ) -> None:
        self.steps = steps
        env = gymnasium_env(game, opponent)
        self.model = MaskablePPO(
            "MlpPolicy",
            env,
            learning_rate=0.002,
            n_steps=500,
            batch_size=125,
            seed=seed,
            device="cpu",
        )

    def learn(self) -> Iterator[int]:
        while self.model.num_timesteps < self.steps:
            self.model.learn(max(self.steps // SNAPSHOTS, 1), reset_num_timesteps=False)
            yield self.model.num_timesteps

    def move(self, position: noughts.Position) -> Any:
        mask = position.action_mask()
        return self.model.predict(position.observation(), action_masks=mask, deterministic=True)[0]

    def save(self, folder: Path) -> None:
        """The weights alone: the library's own file holds clock times, so no two would be equal."""
        np.savez(folder / "policy.npz", weights=self.model.policy.parameters_to_vector())

    def load(self, folder: Path) -> None:
        self.model.policy.load_from_vector(np.load(folder / "policy.npz")["weights"])
