"""The built-in evaluators, by their `guide`."""

from noughts.search.batched import Batched
from noughts.search.evaluator import Evaluator
from noughts.search.network import PolicyAndValue
from noughts.search.nnue.evaluator import Nnue
from noughts.search.playouts import Playouts
from noughts.search.ultimate.classic_net import ClassicGuide
from noughts.support.choices import Choices

_CLASSES: dict[str, type[Evaluator]] = {
    "none": Playouts,
    "threshold": ClassicGuide,
    "bias": ClassicGuide,
    "top_k": ClassicGuide,
    "value": Nnue,
    "batch": Batched,
    "network": PolicyAndValue,
}
EVALUATORS = Choices[Evaluator]("guide", Evaluator, list(_CLASSES), _CLASSES.__getitem__)
