"""The same work as in `kernels.py`, done by OpenSpiel."""

from typing import Any

from noughts.bench.timing import Work

ROLLOUTS = 5000
EPISODES = 50


def _search(*, simulations: int, rollouts: int) -> Any:
    """Run OpenSpiel's C++ search from the empty board. It stays out of Python until done."""
    import pyspiel

    game = pyspiel.load_game("ultimate_tic_tac_toe")
    evaluator = pyspiel.RandomRolloutEvaluator(n_rollouts=rollouts, seed=1)
    bot = pyspiel.MCTSBot(
        game,
        evaluator,
        uct_c=1.4,
        max_simulations=simulations,
        max_memory_mb=1000,
        solve=True,
        seed=1,
        verbose=False,
    )
    return bot.mcts_search(game.new_initial_state())


def playouts() -> int:
    """Reach its C++ playouts in the only way: by a first simulation, which evaluates the root."""
    return int(_search(simulations=1, rollouts=ROLLOUTS).explore_count) * ROLLOUTS


def simulations(count: int) -> Work:
    return lambda: int(_search(simulations=count, rollouts=1).explore_count)


def episodes() -> Work:
    from open_spiel.python import rl_environment
    from open_spiel.python.algorithms import tabular_qlearner

    environment = rl_environment.Environment("tic_tac_toe")
    learners = [tabular_qlearner.QLearner(player_id=seat, num_actions=9) for seat in range(2)]

    def self_play() -> int:
        for _ in range(EPISODES):
            step = environment.reset()
            while not step.last():
                learner = learners[step.observations["current_player"]]
                step = environment.step([learner.step(step).action])
            for learner in learners:
                learner.step(step)
        return EPISODES

    return self_play
