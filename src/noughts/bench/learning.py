"""How soon the deep learners reach 95% optimal moves in tic-tac-toe, beside other libraries'.

Everyone has one thread, two hidden layers of 128, Adam, and games that start with up to six random
moves. Only training is timed.
"""

import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from noughts.agents.agent import Agent
from noughts.agents.perfect import perfect
from noughts.agents.table import from_predictions
from noughts.bench.timing import Figures, is_installed
from noughts.envs.single import OnePlayer
from noughts.envs.spaces import Setup
from noughts.evaluate.exact.grading import grade
from noughts.games.catalog import get_game
from noughts.learn.deep_rl.dqn import Dqn
from noughts.learn.deep_rl.learner import DeepRl
from noughts.learn.deep_rl.ppo import Ppo
from noughts.learn.learner import Context
from noughts.support.progress import notice
from noughts.support.seeds import make_reproducible
from noughts.support.settings import ITSELF

Training = Callable[[int], Iterator[Callable[[], Agent]]]
"""Training from a seed. It yields once it is set up, and then often, a way to get its agent."""

GAME = get_game("tictactoe")
GOAL = 0.95
SEEDS = (1, 2, 3)
MOST_SECONDS = 300
HIDDEN = [128, 128]
OPENING_PLIES = 6
# Each peer has the faster of two tuned settings.
PEERS_DQN: dict[str, Any] = {
    "learning_rate": 0.003,
    "batch_size": 256,
    "learn_every": 32,
    "update_target_network_every": 320,
    "epsilon_start": 0.3,
    "epsilon_end": 0.3,
}
PEERS_PPO: dict[str, Any] = {
    "learning_rate": 0.005,
    "n_steps": 16,
    "batch_size": 256,
    "n_epochs": 3,
    "ent_coef": 0.1,
    "gamma": 1.0,
    "gae_lambda": 0.5,
}
PEERS_ENVIRONMENTS = 64


def measure_learning() -> dict[str, Figures]:
    """Return the median seconds over the seeds. A stopped peer counts with the time that it had."""
    shared: dict[str, Any] = {
        "opponent": ITSELF,
        "hidden": HIDDEN,
        "opening_plies": OPENING_PLIES,
        "snapshots": 200,
    }
    dqn = Dqn(algorithm="dqn", batch_size=PEERS_DQN["batch_size"], **shared)
    ppo = Ppo(algorithm="ppo", **shared)
    peers_dqn = _open_spiel if is_installed("pyspiel", "tree") else None
    peers_ppo = _maskable_ppo if is_installed("sb3_contrib") else None
    return {
        "dqn_seconds": _race("dqn_seconds", _ours(dqn), peers_dqn),
        "ppo_seconds": _race("ppo_seconds", _ours(ppo), peers_ppo),
    }


def _race(name: str, ours: Training, peer: Training | None) -> Figures:
    our_times, peers_times = [], []
    for seed in SEEDS:
        our_times.append(seconds_to_goal(ours, seed))
        if peer:
            peers_times.append(seconds_to_goal(peer, seed))
    notice(
        f"{name} for each seed: ours {np.round(our_times, 1).tolist()}, "
        f"the peer's {np.round(peers_times, 1).tolist()}"
    )
    our_median = statistics.median(our_times)
    if not peer:
        return {"ours": our_median, "peer": None, "ratio": None}
    peers_median = statistics.median(peers_times)
    return {"ours": our_median, "peer": peers_median, "ratio": peers_median / our_median}


def seconds_to_goal(training: Training, seed: int) -> float:
    make_reproducible(seed)
    stages = training(seed)
    # Setting up is not timed.
    next(stages)
    spent = 0.0
    started = time.process_time()
    for agent in stages:
        spent += time.process_time() - started
        if spent > MOST_SECONDS or grade(agent()).figures["optimal_move_rate"] >= GOAL:
            return spent
        started = time.process_time()
    return MOST_SECONDS


def _ours(learner: DeepRl) -> Training:
    def train(seed: int) -> Iterator[Any]:
        context = Context(GAME, seed, {"opponent": None})
        # Its set-up is one step of training, which loads the kernels.
        yield list(learner.model_copy(update={"steps": 1}).learn(context))
        for snapshot in learner.learn(context):
            yield lambda snapshot=snapshot: snapshot.model

    return train


def _open_spiel(seed: int) -> Iterator[Any]:
    """Train OpenSpiel's DQN by self-play, with an agent for each seat as in its own examples."""
    from open_spiel.python import rl_environment
    from open_spiel.python.pytorch.dqn import DQN

    env = rl_environment.Environment("tic_tac_toe")
    rng = np.random.default_rng(seed)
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
            step = env.reset()
            random_moves = rng.integers(OPENING_PLIES + 1)
            while not step.last():
                mover = step.observations["current_player"]
                if random_moves > 0:
                    action = rng.choice(step.observations["legal_actions"][mover])
                    random_moves -= 1
                else:
                    action = players[mover].step(step).action
                step = env.step([action])
            for player in players:
                player.step(step)


def _maskable_ppo(seed: int) -> Iterator[Any]:
    """Train sb3's PPO. It has no self-play, so it gets the opponent that teaches it most."""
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
