"""The value net in torch: the same sums as `search/nnue`, in floats that can be trained."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from noughts.learn.learner import Arrays
from noughts.learn.selfplay.encoder import PatternEncoder
from noughts.learn.selfplay.sparse_inputs import Batch, summed_rows
from noughts.search.evaluator import Net
from noughts.search.nnue.encoder import ENCODER_ONE, encoder_layout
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
# An input is one of some 60 that move a unit together. The second layer needs longer steps, so its
# weights are kept this many times too small.
SECOND_GAIN = 8
SECOND_LIMIT = 1.98
# Every output but the first layer's own value reads the second layer.
_READS_SECOND = torch.tensor([[output != "value"] for output in OUTPUTS])
# These say what 1.0 becomes when each kind of weight is stored as a whole number.
_SCALES = {
    "rows": HIDDEN_ONE,
    "second": SECOND_ONE * SECOND_GAIN,
    "bias": HIDDEN_ONE,
    "heads": OUTPUT_ONE,
    "head_bias": 1,
    "encoder.first": ENCODER_ONE,
    "encoder.second": ENCODER_ONE,
    "encoder.boards": HIDDEN_ONE,
}


class Outputs(NamedTuple):
    values: Tensor
    """What each position is worth to its mover, from -1 to 1."""
    volatilities: Tensor
    """How far off each value is likely to be, from 0 up."""
    draws: Tensor
    """The chance of a draw."""
    first_layer_values: Tensor
    """The values without the second layer's corrections."""


class ValueModel(nn.Module):
    """Two layers, and a set of output heads for each board that the mover may be sent to."""

    def __init__(self, hidden: int, *, encoder: bool = False) -> None:
        super().__init__()
        self.shape = Shape(hidden=hidden, second_layer=True, volatility=True, encoder=encoder)
        self.rows = nn.Parameter(torch.randn(sum(self.shape.inputs), hidden) * 0.03)
        self.second = nn.Parameter(torch.randn(SUMS, hidden) * 0.15 / SECOND_GAIN)
        # The two units of a sum start at different points of it.
        second_bias = torch.linspace(0.6, 0.2, SECOND_UNITS // SUMS).repeat_interleave(SUMS)
        self.bias = nn.Parameter(torch.cat([torch.full((hidden,), 0.2), second_bias]))
        heads = torch.randn(len(OUTPUTS), self.shape.units) * 0.02
        self.heads = nn.Parameter(heads.repeat(HEADS, 1, 1))
        self.head_bias = nn.Parameter(torch.zeros(HEADS, len(OUTPUTS)))
        self.encoder = PatternEncoder(hidden) if encoder else None

    def units(self, batch: Batch) -> Tensor:
        """Returns the activations of the first layer."""
        sums = summed_rows(self.rows, batch.keys) + self.bias[:-SECOND_UNITS]
        if self.encoder:
            sums = sums + self.encoder(batch.keys)
        return _screlu(sums)

    def forward(self, batch: Batch) -> Outputs:
        first = self.units(batch)

        # One product gives the second layer's sums, and what each head reads of the first layer.
        first_heads = self.heads[..., :-SECOND_UNITS].flatten(0, 1)
        weights = torch.cat([self.second * SECOND_GAIN, first_heads])
        sums, from_first = torch.split(first @ weights.T, [SUMS, HEADS * len(OUTPUTS)], dim=1)

        second_bias = self.bias[-SECOND_UNITS:].view(-1, SUMS)
        second = _screlu(sums[:, None] + second_bias).flatten(1)
        second_heads = self.heads[..., -SECOND_UNITS:] * _READS_SECOND.to(first.device)
        every_head = torch.addmm(
            from_first + self.head_bias.ravel(), second, second_heads.flatten(0, 1).T
        )

        forced = torch.from_numpy(batch.forced).to(first.device)
        index = forced[:, None, None].expand(-1, 1, len(OUTPUTS))
        own_head = every_head.view(-1, HEADS, len(OUTPUTS)).gather(1, index)[:, 0]
        raw_value, raw_volatility, correction, raw_draw = own_head.T

        values = _squashed(raw_value + correction)
        # A draw can be no likelier than the value leaves room for.
        draws = (1 - values.detach().abs()) * (1 + _squashed(raw_draw)) / 2
        volatilities = (raw_volatility + torch.sqrt(1 + raw_volatility * raw_volatility)) ** 2
        return Outputs(values, volatilities, draws, _squashed(raw_value))

    @torch.no_grad()
    def clamp(self) -> None:
        """Keeps the weights within what the search's whole numbers can hold."""
        self.heads.clamp_(-HEAD_LIMIT, HEAD_LIMIT)
        self.second.clamp_(-SECOND_LIMIT / SECOND_GAIN, SECOND_LIMIT / SECOND_GAIN)
        self.rows.clamp_(-ROW_LIMIT, ROW_LIMIT)
        self.bias.clamp_(-ROW_LIMIT, ROW_LIMIT)
        if self.encoder:
            for weights in self.encoder.parameters():
                weights.clamp_(-ROW_LIMIT, ROW_LIMIT)

    def floats(self, prefix: str = "") -> Arrays:
        """Copies the weights into arrays, as a checkpoint keeps them."""
        parts = self.state_dict().items()
        return {prefix + name: part.cpu().numpy().copy() for name, part in parts}

    def set_floats(self, arrays: Mapping[str, NDArray[Any]], prefix: str = "") -> None:
        self.load_state_dict({key: torch.tensor(arrays[prefix + key]) for key in self.state_dict()})

    def integers(self) -> Net:
        """Rounds the weights to the whole numbers that the search reads."""
        scaled = {name: part * _SCALES[name] for name, part in self.floats().items()}
        arrays = {
            "value_rows": _whole(scaled["rows"]),
            "value_bias": _whole(scaled["bias"]),
            "second_rows": _whole(scaled["second"]),
        }
        if self.encoder:
            arrays |= {name: _whole(scaled[name]) for name in encoder_layout(self.shape.hidden)}
        for nth, output in enumerate(OUTPUTS):
            arrays[f"{output}_heads"] = _whole(scaled["heads"][:, nth])
            arrays[f"{output}_head_bias"] = scaled["head_bias"][:, nth].copy()
        return Net("value", self.shape.model_dump(), arrays)

    @classmethod
    def of(cls, net: Net, *, add_encoder: bool = False) -> "ValueModel":
        """Loads a stored net. A second layer or an encoder that it lacks is random, and unused."""
        shape = Shape(**net.shape)
        model = cls(shape.hidden, encoder=shape.encoder or add_encoder)
        weights = shape.filled_out(net.arrays, shape.hidden)
        floats = {name: part / _SCALES[name] for name, part in weights.items()}
        new = model.floats()
        if model.encoder and not shape.encoder:
            floats |= {name: new[name] for name in encoder_layout(shape.hidden)}
        if not shape.second_layer:
            floats["second"] = new["second"]
            floats["bias"][shape.hidden :] = new["bias"][shape.hidden :]
        model.set_floats(floats)
        return model


def _screlu(sums: Tensor) -> Tensor:
    """Applies the squared clipped ReLU of chess engines' NNUEs."""
    return nn.functional.hardtanh(sums, 0, 1) ** 2


def _squashed(raw: Tensor) -> Tensor:
    """Maps any number to one from -1 to 1, like tanh but more cheaply."""
    return raw * torch.rsqrt(1 + raw * raw)


def _whole(weights: NDArray[Any]) -> NDArray[np.int16]:
    return np.asarray(np.rint(weights), np.int16)
