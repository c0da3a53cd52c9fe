"""The built-in learners. Each is imported only on demand, since torch takes seconds to load."""

from noughts.learn.learner import Learner
from noughts.support.choices import Choices

MODEL_FREE = (
    "monte_carlo",
    "sarsa",
    "expected_sarsa",
    "q_learning",
    "double_q_learning",
    "afterstate_td",
)
FAMILIES = {
    "tabular": ("value_iteration", *MODEL_FREE),
    "supervised": ("estimator", "mlp", "classic_net"),
    "deep_rl": ("dqn", "ppo", "alphazero"),
    "selfplay": ("selfplay",),
    "search": ("search", "spsa", "opening_book", "deep_book"),
    "custom": ("custom",),
}
"""The `algorithm`s in each folder of this package."""


def _learner(algorithm: str) -> type[Learner]:
    match algorithm:
        case "value_iteration":
            from noughts.learn.tabular.value_iteration import ValueIteration

            return ValueIteration
        case _ if algorithm in MODEL_FREE:
            from noughts.learn.tabular.model_free import ModelFree

            return ModelFree
        case "estimator":
            from noughts.learn.supervised.estimator import Estimator

            return Estimator
        case "mlp":
            from noughts.learn.supervised.mlp import Mlp

            return Mlp
        case "classic_net":
            from noughts.learn.supervised.classic_net import ClassicNetwork

            return ClassicNetwork
        case "dqn":
            from noughts.learn.deep_rl.dqn import Dqn

            return Dqn
        case "ppo":
            from noughts.learn.deep_rl.ppo import Ppo

            return Ppo
        case "alphazero":
            from noughts.learn.deep_rl.alphazero import AlphaZero

            return AlphaZero
        case "selfplay":
            from noughts.learn.selfplay.learner import SelfPlay

            return SelfPlay
        case "search":
            from noughts.learn.search.learner import SearchEntry

            return SearchEntry
        case "spsa":
            from noughts.learn.search.spsa import Spsa

            return Spsa
        case "opening_book":
            from noughts.learn.search.opening_book import OpeningBook

            return OpeningBook
        case "deep_book":
            from noughts.learn.search.deep_book import DeepBook

            return DeepBook
        case "custom":
            from noughts.learn.custom.learner import Custom

            return Custom
    raise LookupError(algorithm)


_NAMES = [name for names in FAMILIES.values() for name in names]
LEARNERS = Choices[Learner]("algorithm", Learner, _NAMES, _learner)
