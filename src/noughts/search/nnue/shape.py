"""The sizes of a value net, and how its weights are stored as whole numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, field_validator

from noughts.search.evaluator import Layout
from noughts.search.nnue.encoder import encoder_layout
from noughts.search.nnue.features import HEADS, input_counts
from noughts.support.settings import Settings

Arrays = Mapping[str, NDArray[Any]]

# With many more units, a sum could overflow 32 bits.
MAX_HIDDEN = 256
# The second layer takes 32 weighted sums, which are what costs time. Each feeds two units.
SUMS, SECOND_UNITS = 32, 64
# The value reads the first layer alone. The others read both.
OUTPUTS = ("value", "volatility", "correction", "draw")
VALUE, VOLATILITY, CORRECTION, DRAW = range(len(OUTPUTS))
# These stand for 1.0 in an accumulator, and in the output weights.
HIDDEN_ONE = 255
OUTPUT_ONE = 128
# This turns a sum of weighted squares into an output.
OUTPUT_SCALE = np.float32(1 / (HIDDEN_ONE**2 * OUTPUT_ONE))
# The second layer's sums are shifted down by this many bits, which sets the scale of its weights.
SECOND_SHIFT = 14
SECOND_ONE = 2 ** (SECOND_SHIFT + 1) / HIDDEN_ONE


class Shape(Settings):
    """The sizes of a value net, which are stored with it."""

    hidden: int = Field(ge=1, le=MAX_HIDDEN)
    inputs: tuple[NonNegativeInt, ...] = Field(default_factory=input_counts)
    """How many of each part's inputs the net has weights for. The others count as zero."""
    volatility: bool = False
    """Whether it also says how far off each value is likely to be."""
    second_layer: bool = False
    """Whether it has one, and so also corrects its value and says how likely a draw is."""
    encoder: bool = False
    """Whether it has a pattern encoder."""

    @field_validator("inputs")
    @classmethod
    def _known_inputs(cls, inputs: tuple[int, ...]) -> tuple[int, ...]:
        if any(held > known for held, known in zip(inputs, input_counts(), strict=True)):
            raise ValueError("it has inputs that this Noughts does not know")
        return inputs

    @property
    def outputs(self) -> tuple[str, ...]:
        if self.second_layer:
            return OUTPUTS
        return ("value", "volatility") if self.volatility else ("value",)

    @property
    def second_units(self) -> int:
        return SECOND_UNITS if self.second_layer else 0

    @property
    def units(self) -> int:
        return self.hidden + self.second_units

    def layout(self) -> Layout:
        layout: Layout = {
            "value_rows": (np.int16, (sum(self.inputs), self.hidden)),
            "value_bias": (np.int16, (self.units,)),
        }
        if self.second_layer:
            layout["second_rows"] = np.int16, (SUMS, self.hidden)
        if self.encoder:
            layout |= encoder_layout(self.hidden)
        for output in self.outputs:
            layout[f"{output}_heads"] = np.int16, (HEADS, self.units)
            layout[f"{output}_head_bias"] = np.float32, (HEADS,)
        return layout

    def rows_by_part(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        """Split `value_rows`, and fill in zeros for the inputs that it lacks."""
        parts = zip(np.split(rows, np.cumsum(self.inputs)[:-1]), input_counts(), strict=True)
        return [np.pad(part, ((0, size - len(part)), (0, 0))) for part, size in parts]

    def filled_out(self, arrays: Arrays, hidden: int) -> dict[str, NDArray[Any]]:
        """Return the weights of a net with every part and `hidden` units. What it lacks is zero."""

        def first_layer_widened(array: NDArray[Any]) -> NDArray[Any]:
            places = np.full(hidden - self.hidden, self.hidden)
            return np.insert(array, places, 0, axis=-1)

        def both_layers_widened(array: NDArray[Any]) -> NDArray[Any]:
            places = np.full(SECOND_UNITS - self.second_units, array.shape[-1])
            return first_layer_widened(np.insert(array, places, 0, axis=-1))

        heads = np.zeros((HEADS, len(OUTPUTS), self.units), np.int16)
        head_bias = np.zeros(heads.shape[:2], np.float32)
        for output in self.outputs:
            heads[:, OUTPUTS.index(output)] = arrays[f"{output}_heads"]
            head_bias[:, OUTPUTS.index(output)] = arrays[f"{output}_head_bias"]
        rows = np.concatenate(self.rows_by_part(arrays["value_rows"]))
        second = np.zeros((SUMS, self.hidden), np.int16)
        if self.second_layer:
            second = arrays["second_rows"]
        encoder = {
            name: arrays[name] if self.encoder else np.zeros(size, kind)
            for name, (kind, size) in encoder_layout(self.hidden).items()
        }
        return {
            **encoder,
            "encoder.boards": first_layer_widened(encoder["encoder.boards"]),
            "rows": first_layer_widened(rows),
            "second": first_layer_widened(second),
            "bias": both_layers_widened(arrays["value_bias"]),
            "heads": both_layers_widened(heads),
            "head_bias": head_bias,
        }
