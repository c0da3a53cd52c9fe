"""The value net in torch: the same sums as `search/nnue`, in floats that can be trained."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from noughts.learn.learner import Arrays
from noughts.learn.selfplay.encoder import PatternEncoder
from noughts.learn.selfplay.sparse_inputs import Batch, summed_rows, tactic_inputs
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
    VALUE,
    Shape,
)
from noughts.search.nnue.tactics import TACTICS

# With a greater output weight, its product with the accumulator would not fit 16 bits.
HEAD_LIMIT = 127 / OUTPUT_ONE
# The accumulator leaves 16 bits only if a hundred inputs are on, and nearly all their weights are
# at this limit with one sign. A trained net stays far from that, and a test checks the champion.
ROW_LIMIT = 1.3
# An input is one of some 60 that move a unit together. The second layer needs longer steps, so its
# weights are kept this many times too small.
SECOND_GAIN = 8
SECOND_LIMIT = 1.98
# So do the tactics, which a trained net gets late and would otherwise take long to use.
TACTICS_GAIN = 2
# Every output but the first layer's own value reads the second layer.
_READS_SECOND = torch.tensor([[output != "value"] for output in OUTPUTS])
# These say what 1.0 becomes when each kind of weight is stored as a whole number.
_SCALES = {
    "rows": HIDDEN_ONE,
    "second": SECOND_ONE * SECOND_GAIN,
    "tactics": HIDDEN_ONE * TACTICS_GAIN,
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
    """The values without a second look."""


class ValueModel(nn.Module):
    """Two layers, and a set of output heads for each board that the mover may be sent to."""

    def __init__(self, hidden: int, *, encoder: bool = False, tactics: bool = False) -> None:
        super().__init__()
        self.shape = Shape(
            hidden=hidden, second_layer=True, volatility=True, encoder=encoder, tactics=tactics
        )
        self.rows = nn.Parameter(torch.randn(sum(self.shape.inputs), hidden) * 0.03)
        self.second = nn.Parameter(torch.randn(SUMS, hidden) * 0.15 / SECOND_GAIN)
        # The two units of a sum start at different points of it.
        second_bias = torch.linspace(0.6, 0.2, SECOND_UNITS // SUMS).repeat_interleave(SUMS)
        self.bias = nn.Parameter(torch.cat([torch.full((hidden,), 0.2), second_bias]))
        heads = torch.randn(len(OUTPUTS), self.shape.units) * 0.02
        self.heads = nn.Parameter(heads.repeat(HEADS, 1, 1))
        self.head_bias = nn.Parameter(torch.zeros(HEADS, len(OUTPUTS)))
        self.encoder = PatternEncoder(hidden) if encoder else None
        self.tactics = nn.Parameter(torch.zeros(9 * TACTICS, hidden)) if tactics else None

    def units(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Returns the activations of the first layer, at a first look and at a second."""
        sums = summed_rows(self.rows, batch.keys) + self.bias[:-SECOND_UNITS]
        if self.encoder:
            sums = sums + self.encoder(batch.keys)
        at_first_look = _screlu(sums)
        if self.tactics is None:
            return at_first_look, at_first_look
        inputs = tactic_inputs(batch).to(sums.device)
        return at_first_look, _screlu(torch.addmm(sums, inputs, self.tactics, alpha=TACTICS_GAIN))

    def forward(self, batch: Batch) -> Outputs:
        at_first_look, first = self.units(batch)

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
        if self.tactics is not None:
            value_heads = self.heads[:, VALUE, :-SECOND_UNITS]
            by_head = torch.addmm(self.head_bias[:, VALUE], at_first_look, value_heads.T)
            raw_value = by_head.gather(1, forced[:, None])[:, 0]
        return Outputs(values, volatilities, draws, _squashed(raw_value))

    @torch.no_grad()
    def clamp(self) -> None:
        """Keeps the weights within what the search's whole numbers can hold."""
        self.heads.clamp_(-HEAD_LIMIT, HEAD_LIMIT)
        self.second.clamp_(-SECOND_LIMIT / SECOND_GAIN, SECOND_LIMIT / SECOND_GAIN)
        self.rows.clamp_(-ROW_LIMIT, ROW_LIMIT)
        self.bias.clamp_(-ROW_LIMIT, ROW_LIMIT)
        if self.tactics is not None:
            self.tactics.clamp_(-ROW_LIMIT / TACTICS_GAIN, ROW_LIMIT / TACTICS_GAIN)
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
        if self.tactics is not None:
            arrays["tactic_rows"] = _whole(scaled["tactics"])
        for nth, output in enumerate(OUTPUTS):
            arrays[f"{output}_heads"] = _whole(scaled["heads"][:, nth])
            arrays[f"{output}_head_bias"] = scaled["head_bias"][:, nth].copy()
        return Net("value", self.shape.model_dump(), arrays)

    @classmethod
    def of(cls, net: Net, *, add_encoder: bool = False, add_tactics: bool = False) -> "ValueModel":
        """Loads a stored net. A part that it lacks is there to be trained, and changes no value."""
        shape = Shape(**net.shape)
        encoder, tactics = shape.encoder or add_encoder, shape.tactics or add_tactics
        model = cls(shape.hidden, encoder=encoder, tactics=tactics)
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
