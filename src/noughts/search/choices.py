"""The built-in evaluators, by their `guide`."""

from noughts.search.batched import Batched
from noughts.search.evaluator import Evaluator
from noughts.search.network import PolicyAndValue
from noughts.search.nnue.evaluator import Nnue
from noughts.search.playouts import Playouts
from noughts.search.ultimate.classic_net import BiasGuide, ThresholdGuide, TopKGuide
from noughts.support.choices import Choices

BUILT_IN: dict[str, type[Evaluator]] = {
    "none": Playouts,
    "threshold": ThresholdGuide,
    "bias": BiasGuide,
    "top_k": TopKGuide,
    "value": Nnue,
    "batch": Batched,
    "network": PolicyAndValue,
}
EVALUATORS = Choices[Evaluator]("guide", Evaluator, list(BUILT_IN), BUILT_IN.__getitem__)


def guides_that_take(setting: str) -> list[str]:
    return [guide for guide, model in BUILT_IN.items() if setting in model.model_fields]
