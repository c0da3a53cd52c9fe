"""The value net in torch: the same sums as `value_net.py`, in floats that can be trained."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from noughts.ultimate.features import FEATURES, fill_inputs
from noughts.ultimate.grid import FORCED_IMAGES, SYMMETRIES
from noughts.ultimate.value_net import HIDDEN_ONE, OUTPUT_ONE

Arrays = dict[str, NDArray[Any]]

HEADS = 10
# With a greater output weight, its product with a hidden sum would not fit 16 bits.
HEAD_LIMIT = 127 / OUTPUT_ONE
# At most 96 inputs are on at once, and this keeps the sum of their rows within 16 bits.
ROW_LIMIT = 1.3
WARM_UP = 0.05
_SCALES = {"rows": HIDDEN_ONE, "bias": HIDDEN_ONE, "heads": OUTPUT_ONE}


class ValueModel(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.rows = nn.Parameter(torch.randn(FEATURES, hidden) * 0.05)
        self.bias = nn.Parameter(torch.full((hidden,), 0.2))
        self.heads = nn.Parameter((torch.randn(hidden) * 0.02).repeat(HEADS, 1))
        self.head_bias = nn.Parameter(torch.zeros(HEADS))

    def forward(self, inputs: Tensor, forced: Tensor) -> Tensor:
        active = nn.functional.hardtanh(torch.addmm(self.bias, inputs, self.rows), 0, 1).square()
        leads = nn.functional.linear(active, self.heads, self.head_bias)
        lead = leads.gather(1, forced[:, None])[:, 0]
        return lead * torch.rsqrt(1 + lead * lead)

    def floats(self) -> Arrays:
        return {name: part.cpu().numpy().copy() for name, part in self.state_dict().items()}

    def set_floats(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.load_state_dict({name: torch.tensor(arrays[name]) for name in self.state_dict()})

    def integers(self) -> Arrays:
        """The weights as the search reads them."""
        arrays = self.floats()
        for name, scale in _SCALES.items():
            arrays[name] = np.rint(arrays[name] * scale).astype(np.int16)
        return {f"value_{name}": array for name, array in arrays.items()}

    def set_integers(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        names = self.state_dict()
        self.set_floats({name: arrays[f"value_{name}"] / _SCALES.get(name, 1) for name in names})


def to_tensors(states: NDArray[np.void], symmetries: NDArray[np.int64]) -> tuple[Tensor, Tensor]:
    inputs = np.zeros((len(states), FEATURES), dtype=np.float32)
    fill_inputs(states, symmetries, inputs)
    return torch.from_numpy(inputs), torch.from_numpy(FORCED_IMAGES[symmetries, states["forced"]])


def train(
    model: ValueModel,
    states: NDArray[np.void],
    targets: NDArray[np.float32],
    *,
    steps: int,
    batch_size: int,
    learning_rate: float,
    luck: np.random.Generator,
) -> float:
    """Fits random rows, each in a random symmetry, and returns the mean squared error.

    The rate rises briefly and then falls to zero. So each generation ends on a settled net, and
    Adam can start afresh, with no state to keep in a checkpoint.
    """
    device, total = model.rows.device, 0.0
    optimiser = torch.optim.Adam(model.parameters(), fused=True)
    for step in range(steps):
        done = (step + 0.5) / steps
        optimiser.param_groups[0]["lr"] = learning_rate * min(done / WARM_UP, 1 - done)
        rows = luck.integers(len(states), size=batch_size)
        inputs, forced = to_tensors(states.take(rows), luck.integers(SYMMETRIES, size=batch_size))
        values = model(inputs.to(device), forced.to(device))
        loss = nn.functional.mse_loss(values, torch.from_numpy(targets[rows]).to(device))
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        with torch.no_grad():
            model.heads.clamp_(-HEAD_LIMIT, HEAD_LIMIT)
            model.rows.clamp_(-ROW_LIMIT, ROW_LIMIT)
            model.bias.clamp_(-ROW_LIMIT, ROW_LIMIT)
        total += loss.item()
    return total / steps
