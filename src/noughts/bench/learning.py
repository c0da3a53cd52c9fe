"""How soon the deep learners reach 95% optimal moves in tic-tac-toe, beside other libraries'.

Everyone has one thread, two hidden layers of 128, Adam, and games that start with up to six random
moves. Only training is timed.
"""

import importlib.util
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from noughts.agents.agent import Agent
from noughts.agents.perfect import perfect
from noughts.agents.table import from_predictions
from noughts.envs.single import OnePlayer
from noughts.envs.spaces import Setup
from noughts.evaluate.exact.grading import grade
from noughts.games.game import get_game
from noughts.learn.deep_rl.dqn import Dqn
from noughts.learn.deep_rl.learner import DeepRl
from noughts.learn.deep_rl.ppo import Ppo
from noughts.learn.learner import Context
from noughts.support.progress import notice
from noughts.support.seeds import make_reproducible
from noughts.support.settings import ITSELF

Training = Callable[[int], Iterator[Callable[[], Agent]]]
"""From a seed. It yields first when it is set up, and then often, a way to get its agent."""

GAME = get_game("tictactoe")
GOAL, SEEDS, MOST_SECONDS = 0.95, (1, 2, 3), 300
HIDDEN, OPENING_PLIES = [128, 128], 6
# For each peer, the faster of two tuned settings.
PEERS_DQN: dict[str, Any] = {"learning_rate": 0.003, "batch_size": 256, "learn_every": 32}
PEERS_DQN |= {"update_target_network_every": 320, "epsilon_start": 0.3, "epsilon_end": 0.3}
PEERS_PPO: dict[str, Any] = {"learning_rate": 0.005, "n_steps": 16, "batch_size": 256}
PEERS_PPO |= {"n_epochs": 3, "ent_coef": 0.1, "gamma": 1.0, "gae_lambda": 0.5}
PEERS_ENVIRONMENTS = 64


def measure_learning() -> dict[str, dict[str, float | None]]:
    """Medians over the seeds. A peer that is stopped counts with the time that it had."""
    has_spiel, has_sb3 = (
        all(map(importlib.util.find_spec, needs))
        for needs in (("pyspiel", "tree"), ("sb3_contrib",))
    )
    shared: dict[str, Any] = {
        "opponent": ITSELF,
        "hidden": HIDDEN,
        "opening_plies": OPENING_PLIES,
        "snapshots": 200,
    }
    dqn = Dqn(algorithm="dqn", batch_size=PEERS_DQN["batch_size"], **shared)
    races = {
        "dqn_seconds": (_ours(dqn), _open_spiel if has_spiel else None),
        "ppo_seconds": (_ours(Ppo(algorithm="ppo", **shared)), _maskable_ppo if has_sb3 else None),
    }
    figures = {}
    for name, sides in races.items():
        timings = [[seconds_to_goal(side, seed) for side in sides if side] for seed in SEEDS]
        notice(f"{name} for each seed, ours and the peer's: {np.round(timings, 1).tolist()}")
        ours, *peer = map(statistics.median, zip(*timings, strict=True))
        figures[name] = {"ours": ours, "peer": peer[0] if peer else None}
        figures[name]["ratio"] = peer[0] / ours if peer else None
    return figures


def seconds_to_goal(training: Training, seed: int) -> float:
    make_reproducible(seed)
    next(stages := training(seed))
    spent, started = 0.0, time.process_time()
    for agent in stages:
        spent += time.process_time() - started
        if spent > MOST_SECONDS or grade(agent()).figures["optimal_move_rate"] >= GOAL:
            return spent
        started = time.process_time()
    return MOST_SECONDS


def _ours(learner: DeepRl) -> Training:
    def train(seed: int) -> Iterator[Any]:
        context = Context(GAME, seed, {"opponent": None})
        yield list(learner.model_copy(update={"steps": 1}).learn(context))  # loads the kernels
        yield from (lambda one=snapshot: one.model for snapshot in learner.learn(context))

    return train


def _open_spiel(seed: int) -> Iterator[Any]:
    """Self-play by an agent for each seat, as in its own examples."""
    from open_spiel.python import rl_environment
    from open_spiel.python.pytorch.dqn import DQN

    env, rng = rl_environment.Environment("tic_tac_toe"), np.random.default_rng(seed)
    players = [
        DQN(seat, 27, 9, HIDDEN, optimizer_str="adam", seed=seed, **PEERS_DQN) for seat in range(2)
    ]
    boards = np.array([list(position.board) for position in GAME.tree.open_positions])
    planes = torch.tensor(np.hstack([boards == mark for mark in ".ox"]), dtype=torch.float32)

    def agent() -> Agent:
        as_x, as_o = (player._q_network(planes).detach().numpy() for player in players)
        return from_predictions(GAME.name, np.where(GAME.tree.ply[:, None] % 2, as_o, as_x))

    while True:
        yield agent
        for _ in range(1000):
            step, opening = env.reset(), rng.integers(OPENING_PLIES + 1)
            while not step.last():
                mover, opening = step.observations["current_player"], opening - 1
                legal = step.observations["legal_actions"][mover]
                step = env.step(
                    [rng.choice(legal) if opening >= 0 else players[mover].step(step).action]
                )
            for player in players:
                player.step(step)


def _maskable_ppo(seed: int) -> Iterator[Any]:
    """It has no self-play, so it gets the opponent that teaches it most: the perfect one."""
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import DummyVecEnv

    setup = Setup(GAME, perfect(GAME), opening_plies=OPENING_PLIES)
    envs = DummyVecEnv([lambda: OnePlayer(setup)] * PEERS_ENVIRONMENTS)
    network = {"net_arch": HIDDEN, "activation_fn": torch.nn.ReLU}
    model = MaskablePPO(
        "MlpPolicy", envs, policy_kwargs=network, seed=seed, device="cpu", **PEERS_PPO
    )
    observations = np.array([position.observation() for position in GAME.tree.open_positions])

    def agent() -> Agent:
        moves = model.predict(observations, action_masks=GAME.tree.legal, deterministic=True)[0]
        return from_predictions(GAME.name, np.eye(len(GAME.moves))[moves])

    while True:
        yield agent
        model.learn(1, reset_num_timesteps=False)
