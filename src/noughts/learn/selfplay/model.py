"""The value net in torch: the same sums as `search/nnue`, in floats that can be trained."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from noughts.games.ultimate.grid import SYMMETRIES
from noughts.learn.learner import Arrays
from noughts.learn.selfplay.sparse_inputs import Batch, batch_of, summed_rows
from noughts.learn.torch_tools import Adam
from noughts.search.evaluator import Net
from noughts.search.nnue.evaluator import HIDDEN_ONE, OUTPUT_ONE, OUTPUTS, Shape
from noughts.search.nnue.features import HEADS

# With a greater output weight, its product with the accumulator would not fit 16 bits.
HEAD_LIMIT = 127 / OUTPUT_ONE
# The accumulator leaves 16 bits only if a hundred inputs are on, and nearly all their weights are
# at this limit with one sign. A trained net stays far from that, and a test checks the champion.
ROW_LIMIT = 1.3
WARM_UP = 0.05
# The mean error of a value whose volatility is 1.
USUAL_ERROR = 0.12
# Small, so that the hidden units go on serving the value.
VOLATILITY_LOSS = 0.004


class ValueModel(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.shape = Shape(hidden=hidden, volatility=True)
        self.rows = nn.Parameter(torch.randn(sum(self.shape.inputs), hidden) * 0.03)
        self.bias = nn.Parameter(torch.full((hidden,), 0.2))
        self.heads = nn.Parameter((torch.randn(len(OUTPUTS), hidden) * 0.02).repeat(HEADS, 1, 1))
        self.head_bias = nn.Parameter(torch.zeros(HEADS, len(OUTPUTS)))

    def units(self, batch: Batch) -> Tensor:
        return nn.functional.hardtanh(summed_rows(self.rows, batch.inputs) + self.bias, 0, 1) ** 2

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Values from -1 to 1, and volatilities from 0 up."""
        every = torch.addmm(self.head_bias.ravel(), self.units(batch), self.heads.flatten(0, 1).T)
        lead, error = every.view(-1, HEADS, len(OUTPUTS))[np.arange(len(every)), batch.forced].T
        return lead * torch.rsqrt(1 + lead * lead), (error + torch.sqrt(1 + error * error)) ** 2

    @torch.no_grad()
    def clamp(self) -> None:
        self.heads.clamp_(-HEAD_LIMIT, HEAD_LIMIT)
        self.rows.clamp_(-ROW_LIMIT, ROW_LIMIT)
        self.bias.clamp_(-ROW_LIMIT, ROW_LIMIT)

    def floats(self, prefix: str = "") -> Arrays:
        parts = self.state_dict().items()
        return {prefix + name: part.cpu().numpy().copy() for name, part in parts}

    def set_floats(self, arrays: Mapping[str, NDArray[Any]], prefix: str = "") -> None:
        self.load_state_dict({key: torch.tensor(arrays[prefix + key]) for key in self.state_dict()})

    def integers(self) -> Net:
        """The weights as the search reads them."""
        rows, bias, heads, head_bias = self.floats().values()
        arrays = {"value_rows": _whole(rows * HIDDEN_ONE), "value_bias": _whole(bias * HIDDEN_ONE)}
        for nth, output in enumerate(OUTPUTS):
            arrays[f"{output}_heads"] = _whole(heads[:, nth] * OUTPUT_ONE)
            arrays[f"{output}_head_bias"] = head_bias[:, nth].copy()
        return Net("value", self.shape.model_dump(), arrays)

    @classmethod
    def of(cls, net: Net) -> "ValueModel":
        shape, arrays = Shape(**net.shape), net.arrays
        model, (heads, head_bias) = cls(shape.hidden), shape.heads(arrays)
        rows = np.concatenate(shape.rows_by_part(arrays["value_rows"]))
        floats = {"rows": rows / HIDDEN_ONE, "bias": arrays["value_bias"] / HIDDEN_ONE}
        model.set_floats(floats | {"heads": heads / OUTPUT_ONE, "head_bias": head_bias})
        return model


def _whole(weights: NDArray[Any]) -> NDArray[np.int16]:
    return np.asarray(np.rint(weights), np.int16)


def train(
    model: ValueModel,
    states: NDArray[np.void],
    targets: NDArray[np.float32],
    *,
    steps: int,
    batch_size: int,
    learning_rate: float,
    weighting: float,
    rng: np.random.Generator,
) -> float:
    """Fits random rows, each in a random symmetry, and returns the mean squared error.

    The rate rises briefly and then falls to zero. So each generation ends on a settled net, and
    Adam can start afresh, with no state to keep in a checkpoint.
    """
    device, total = model.rows.device, 0.0
    optimiser = Adam(model, learning_rate)
    for step in range(steps):
        done = (step + 0.5) / steps
        optimiser.rate = learning_rate * min(done / WARM_UP, 1 - done)
        rows = rng.integers(len(states), size=batch_size)
        batch = batch_of(states.take(rows), rng.integers(SYMMETRIES, size=batch_size))
        values, volatilities = model(batch)
        errors = values - torch.from_numpy(targets[rows]).to(device)
        weights = (volatilities.detach() + 0.15) ** -weighting
        # The errors' log-likelihood under a Laplace distribution. The floor spares decided games.
        sizes = (errors.detach().abs() + 0.01) / USUAL_ERROR
        surprise = sizes / volatilities + volatilities.log()
        optimiser.descend((weights * errors.square() + VOLATILITY_LOSS * surprise).mean())
        model.clamp()
        total += errors.square().mean().item()
    return total / steps
