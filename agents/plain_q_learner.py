"""Q-learning in plain Python on the public API. Copy this file to start an agent of your own.

Noughts needs only `probabilities`, or `move`. With `learn` too, it grades the agent at every
`yield`, and draws the learning curve. `values` shows its Q, and `save` and `load` keep it.
"""

import json
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import noughts
from noughts.learn.learner import snapshot_steps

SNAPSHOTS = 10


class PlainQLearner:
    """Plays against itself. Q is from the mover's side, so the opponent's best is our worst."""

    def __init__(
        self,
        seed: int = 1,
        episodes: int = 150_000,
        alpha: float = 0.5,
        epsilon: float = 0.8,
        discount: float = 0.9,
    ) -> None:
        self.rng = random.Random(seed)
        self.episodes, self.alpha, self.epsilon, self.discount = episodes, alpha, epsilon, discount
        self.q: dict[str, dict[str, float]] = defaultdict(dict)

    def probabilities(self, position: noughts.Position) -> dict[str, float]:
        return {self.best_move(position): 1.0}

    def values(self, position: noughts.Position) -> dict[str, float]:
        return {move: self.value(position, move) for move in position.legal}

    def save(self, folder: Path) -> None:
        (folder / "q.json").write_text(json.dumps(self.q))

    def load(self, folder: Path) -> None:
        self.q.update(json.loads((folder / "q.json").read_text()))

    def learn(self) -> Iterator[tuple[int, dict[str, float]]]:
        start = noughts.new_game()
        due = set(snapshot_steps(self.episodes, SNAPSHOTS))
        for episode in range(1, self.episodes + 1):
            position = start
            while position.result is None:
                position = self.step(position)
            if episode in due:
                yield episode, {"boards_seen": len(self.q)}

    def step(self, position: noughts.Position) -> noughts.Position:
        explore = self.rng.random() < self.epsilon
        move = self.rng.choice(position.legal) if explore else self.best_move(position)
        after = position.play(move)
        if after.result is None:
            target = -self.discount * self.value(after, self.best_move(after))
        else:
            target = 0.0 if after.result == "draw" else 1.0  # nobody loses on their own move
        old = self.value(position, move)
        self.q[position.board][move] = old + self.alpha * (target - old)
        return after

    def value(self, position: noughts.Position, move: str) -> float:
        return self.q.get(position.board, {}).get(move, 0.0)

    def best_move(self, position: noughts.Position) -> str:
        known = self.q.get(position.board, {})
        return max(position.legal, key=lambda move: known.get(move, 0.0))
