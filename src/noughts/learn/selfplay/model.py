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
from noughts.runtime.errors import NoughtsError
from noughts.search.evaluator import Net
from noughts.search.nnue.evaluator import HIDDEN_ONE, OUTPUT_ONE, Shape

# With a greater output weight, its product with the accumulator would not fit 16 bits.
HEAD_LIMIT = 127 / OUTPUT_ONE
# The accumulator leaves 16 bits only if a hundred inputs are on, and nearly all their weights are
# at this limit with one sign. A trained net stays far from that, and a test checks the champion.
ROW_LIMIT = 1.3
WARM_UP = 0.05
_SCALES = {"rows": HIDDEN_ONE, "bias": HIDDEN_ONE, "heads": OUTPUT_ONE}


class ValueModel(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        rows, bias, heads, head_bias = (size for _, size in shape.layout().values())
        self.rows = nn.Parameter(torch.randn(rows) * 0.03)
        self.bias = nn.Parameter(torch.full(bias, 0.2))
        self.heads = nn.Parameter((torch.randn(bias) * 0.02).expand(heads).clone())
        self.head_bias = nn.Parameter(torch.zeros(head_bias))

    def forward(self, batch: Batch) -> Tensor:
        sums = summed_rows(self.rows, batch.inputs) + self.bias
        active = nn.functional.hardtanh(sums, 0, 1).square()
        leads = nn.functional.linear(active, self.heads, self.head_bias)
        lead = leads.gather(1, torch.tensor(batch.forced, device=leads.device)[:, None])[:, 0]
        return lead * torch.rsqrt(1 + lead * lead)

    def floats(self) -> Arrays:
        return {name: part.cpu().numpy().copy() for name, part in self.state_dict().items()}

    def set_floats(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.load_state_dict({name: torch.tensor(arrays[name]) for name in self.state_dict()})

    def integers(self) -> Net:
        """The weights as the search reads them."""
        arrays = self.floats()
        for name, scale in _SCALES.items():
            arrays[name] = np.rint(arrays[name] * scale).astype(np.int16)
        named = {f"value_{name}": array for name, array in arrays.items()}
        return Net("value", self.shape.model_dump(), named)

    def set_integers(self, net: Net) -> None:
        if (shape := Shape(**net.shape)).hidden != self.shape.hidden:
            raise NoughtsError(
                f"hidden: it must be {shape.hidden}, as in the net that it starts from."
            )
        floats = {
            name: net.arrays[f"value_{name}"] / _SCALES.get(name, 1) for name in self.state_dict()
        }
        self.set_floats(floats | {"rows": np.concatenate(shape.rows_by_part(floats["rows"]))})


def train(
    model: ValueModel,
    states: NDArray[np.void],
    targets: NDArray[np.float32],
    *,
    steps: int,
    batch_size: int,
    learning_rate: float,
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
        values = model(batch_of(states.take(rows), rng.integers(SYMMETRIES, size=batch_size)))
        loss = nn.functional.mse_loss(values, torch.from_numpy(targets[rows]).to(device))
        optimiser.descend(loss)
        with torch.no_grad():
            model.heads.clamp_(-HEAD_LIMIT, HEAD_LIMIT)
            model.rows.clamp_(-ROW_LIMIT, ROW_LIMIT)
            model.bias.clamp_(-ROW_LIMIT, ROW_LIMIT)
        total += loss.item()
    return total / steps
