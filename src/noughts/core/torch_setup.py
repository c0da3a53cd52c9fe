"""Makes torch repeatable, and stops training that has diverged."""

import math
import os

import torch

from noughts.core.errors import NoughtsError


def require_cuda() -> None:
    if not torch.cuda.is_available():
        raise NoughtsError("device: it is 'cuda', but torch sees no CUDA device. Use 'auto'.")


def prepare(device: str, seed: int) -> torch.device:
    """Seeds torch and picks the device. Weights differ with the thread count, so it is fixed."""
    if device == "cuda":
        require_cuda()
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    if device == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True)
    return torch.device("cuda")


def finite_loss(loss: float, epoch: int) -> float:
    if not math.isfinite(loss):
        raise NoughtsError(
            f"training diverged: the loss is {loss} in epoch {epoch}. Lower `learning_rate`."
        )
    return loss
