"""The pattern encoder in torch: the same sums as `search/nnue/encoder.py`, in floats."""

import functools

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from noughts.search.nnue.encoder import CODES, ENCODER_ONE, ENCODER_TOP, ENCODER_UNITS
from noughts.search.nnue.features import FIRST_KEY, Keys, input_counts, part_inputs

_TOP = ENCODER_TOP / ENCODER_ONE


class PatternEncoder(nn.Module):
    """A new one adds nothing to the first layer, so a trained net loses nothing by getting one."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.first = _new_layer(input_counts()[0], ENCODER_UNITS, spread=0.2)
        self.second = _new_layer(ENCODER_UNITS, CODES, spread=0.1)
        self.boards = nn.Parameter(torch.zeros(9 * CODES, hidden))

    def forward(self, keys: Keys) -> Tensor:
        """Returns what the nine boards' codes add to the first layer."""
        device = self.boards.device
        # A batch has the same patterns many times over, and each is encoded only once.
        patterns, places = np.unique((keys[:, :9] - FIRST_KEY[:9]).ravel(), return_inverse=True)
        inputs = torch.from_numpy(_pattern_inputs()[patterns]).to(device)
        units = nn.functional.hardtanh(_layer(inputs, self.first), 0, _TOP)
        # Codes may be negative. Behind a ReLU, most would die before anything had a use for them.
        codes = nn.functional.hardtanh(_layer(units, self.second), -_TOP, _TOP)
        on_boards = codes.index_select(0, torch.from_numpy(places).to(device))
        return on_boards.view(len(keys), -1) @ self.boards


def _new_layer(inputs: int, units: int, spread: float) -> nn.Parameter:
    weights = torch.randn(inputs, units) * spread
    # A bias above zero keeps more of the units alive at first.
    bias = torch.full((1, units), 0.1)
    return nn.Parameter(torch.cat([weights, bias]))


def _layer(inputs: Tensor, weights: Tensor) -> Tensor:
    return torch.addmm(weights[-1], inputs, weights[:-1])


@functools.cache
def _pattern_inputs() -> NDArray[np.float32]:
    return part_inputs()[0].astype(np.float32)
