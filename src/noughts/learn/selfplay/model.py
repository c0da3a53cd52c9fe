"""The value net in torch: the same sums as `search/nnue`, in floats that can be trained."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from noughts.games.ultimate.grid import SYMMETRIES
from noughts.learn.learner import Arrays
from noughts.learn.selfplay.games import Experience
from noughts.learn.selfplay.sparse_inputs import Batch, batch_of, summed_rows
from noughts.learn.torch_tools import Adam
from noughts.search.evaluator import Net
from noughts.search.nnue.features import HEADS
from noughts.search.nnue.shape import (
    HIDDEN_ONE,
    OUTPUT_ONE,
    OUTPUTS,
    SECOND_ONE,
    SECOND_UNITS,
    SUMS,
    Shape,
)

# With a greater output weight, its product with the accumulator would not fit 16 bits.
HEAD_LIMIT = 127 / OUTPUT_ONE
# The accumulator leaves 16 bits only if a hundred inputs are on, and nearly all their weights are
# at this limit with one sign. A trained net stays far from that, and a test checks the champion.
ROW_LIMIT = 1.3
WARM_UP = 0.05
# The mean error of a value whose volatility is 1.
USUAL_ERROR = 0.12
# Small, so that the hidden units go on serving the value.
VOLATILITY_LOSS, DRAW_LOSS, GLANCE_LOSS = 0.004, 0.08, 0.3
# An input is one of some 60 that move a unit together. The second layer needs longer steps.
SECOND_GAIN, SECOND_LIMIT = 8, 1.98
_READS_SECOND = torch.tensor([[output != "value"] for output in OUTPUTS])
_ONES = {"rows": HIDDEN_ONE, "second": SECOND_ONE * SECOND_GAIN, "bias": HIDDEN_ONE}
_ONES |= {"heads": OUTPUT_ONE, "head_bias": 1}


class Outputs(NamedTuple):
    values: Tensor
    """From -1 to 1."""
    volatilities: Tensor
    """From 0 up."""
    draws: Tensor
    """Chances."""
    glances: Tensor
    """The values without their corrections."""


class ValueModel(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.shape = Shape(hidden=hidden, second_layer=True, volatility=True)
        self.rows = nn.Parameter(torch.randn(sum(self.shape.inputs), hidden) * 0.03)
        self.second = nn.Parameter(torch.randn(SUMS, hidden) * 0.15 / SECOND_GAIN)
        # The two units of a sum start at different points of it.
        second_bias = torch.linspace(0.6, 0.2, SECOND_UNITS // SUMS).repeat_interleave(SUMS)
        self.bias = nn.Parameter(torch.cat([torch.full((hidden,), 0.2), second_bias]))
        heads = torch.randn(len(OUTPUTS), self.shape.units) * 0.02
        self.heads = nn.Parameter(heads.repeat(HEADS, 1, 1))
        self.head_bias = nn.Parameter(torch.zeros(HEADS, len(OUTPUTS)))

    def units(self, batch: Batch) -> Tensor:
        """Of the first layer."""
        return _screlu(summed_rows(self.rows, batch.keys) + self.bias[:-SECOND_UNITS])

    def forward(self, batch: Batch) -> Outputs:
        first, each = self.units(batch), torch.from_numpy(batch.forced).to(self.rows.device)
        each = each[:, None, None].expand(-1, 1, len(OUTPUTS))
        weights = torch.cat(
            [self.second * SECOND_GAIN, self.heads[..., :-SECOND_UNITS].flatten(0, 1)]
        )
        sums, direct = torch.split(first @ weights.T, [SUMS, HEADS * len(OUTPUTS)], dim=1)
        second = _screlu(sums[:, None] + self.bias[-SECOND_UNITS:].view(-1, SUMS)).flatten(1)
        weights = self.heads[..., -SECOND_UNITS:] * _READS_SECOND.to(first.device)
        every = torch.addmm(direct + self.head_bias.ravel(), second, weights.flatten(0, 1).T)
        lead, error, correction, drawish = (
            every.view(-1, HEADS, len(OUTPUTS)).gather(1, each)[:, 0].T
        )
        values = _squashed(lead + correction)
        draws = (1 - values.detach().abs()) * (1 + _squashed(drawish)) / 2
        return Outputs(values, (error + torch.sqrt(1 + error * error)) ** 2, draws, _squashed(lead))

    @torch.no_grad()
    def clamp(self) -> None:
        self.heads.clamp_(-HEAD_LIMIT, HEAD_LIMIT)
        self.second.clamp_(-SECOND_LIMIT / SECOND_GAIN, SECOND_LIMIT / SECOND_GAIN)
        self.rows.clamp_(-ROW_LIMIT, ROW_LIMIT)
        self.bias.clamp_(-ROW_LIMIT, ROW_LIMIT)

    def floats(self, prefix: str = "") -> Arrays:
        parts = self.state_dict().items()
        return {prefix + name: part.cpu().numpy().copy() for name, part in parts}

    def set_floats(self, arrays: Mapping[str, NDArray[Any]], prefix: str = "") -> None:
        self.load_state_dict({key: torch.tensor(arrays[prefix + key]) for key in self.state_dict()})

    def integers(self) -> Net:
        """The weights as the search reads them."""
        scaled = {name: part * _ONES[name] for name, part in self.floats().items()}
        arrays = {"value_rows": _whole(scaled["rows"]), "value_bias": _whole(scaled["bias"])}
        arrays["second_rows"] = _whole(scaled["second"])
        for nth, output in enumerate(OUTPUTS):
            arrays[f"{output}_heads"] = _whole(scaled["heads"][:, nth])
            arrays[f"{output}_head_bias"] = scaled["head_bias"][:, nth].copy()
        return Net("value", self.shape.model_dump(), arrays)

    @classmethod
    def of(cls, net: Net) -> "ValueModel":
        """A second layer that it lacks starts at random, with no say in the outputs."""
        shape = Shape(**net.shape)
        model, weights = cls(shape.hidden), shape.filled_out(net.arrays, shape.hidden)
        floats = {name: part / _ONES[name] for name, part in weights.items()}
        if not shape.second_layer:
            new = model.floats()
            floats["second"], floats["bias"][shape.hidden :] = (
                new["second"],
                new["bias"][shape.hidden :],
            )
        model.set_floats(floats)
        return model


def _screlu(sums: Tensor) -> Tensor:
    return nn.functional.hardtanh(sums, 0, 1) ** 2


def _squashed(leads: Tensor) -> Tensor:
    return leads * torch.rsqrt(1 + leads * leads)


def _whole(weights: NDArray[Any]) -> NDArray[np.int16]:
    return np.asarray(np.rint(weights), np.int16)


def train(
    model: ValueModel,
    experience: Experience,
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
    states, targets, drawn = experience
    optimiser = Adam(model, learning_rate)
    for step in range(steps):
        done = (step + 0.5) / steps
        optimiser.rate = learning_rate * min(done / WARM_UP, 1 - done)
        rows = rng.integers(len(states), size=batch_size)
        batch = batch_of(states.take(rows), rng.integers(SYMMETRIES, size=batch_size))
        values, volatilities, draws, glances = model(batch)
        wanted = torch.from_numpy(targets[rows]).to(device)
        errors = values - wanted
        weights = (volatilities.detach() + 0.15) ** -weighting
        # The errors' log-likelihood under a Laplace distribution. The floor spares decided games.
        sizes = (errors.detach().abs() + 0.01) / USUAL_ERROR
        surprise = sizes / volatilities + volatilities.log()
        misses = draws - torch.from_numpy(drawn[rows]).to(draws)
        extras = VOLATILITY_LOSS * surprise + DRAW_LOSS * misses.square()
        squares = errors.square() + GLANCE_LOSS * (glances - wanted).square()
        optimiser.descend((weights * squares + extras).mean())
        model.clamp()
        total += errors.square().mean().item()
    return total / steps
