"""Runs the parallel map's tasks on dask.distributed."""

import functools
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from noughts.core.errors import NoughtsError
from noughts.core.files import code_digest

CONNECT_SECONDS = 10
# Enough tasks in flight that no thread waits for the network.
TASKS_PER_THREAD = 4


@contextmanager
def remote_pool(
    address: str, function: Callable[[Any], Any]
) -> Iterator[tuple[Callable[[Any], Callable[[], Any]], int]]:
    """Yields a way to start a task, which returns a way to wait for it, and how many to start."""
    client = _connect(address)
    threads = _check_workers(client, address)
    # Sent once, as a task and not as data, so that it is made again if its worker dies.
    shared = client.submit(_checked, code_digest(), [function], pure=False)

    def start(task: Any) -> Callable[[], Any]:
        future = client.submit(_run, code_digest(), shared, (task,), pure=False)
        return functools.partial(_wait, future, address)

    yield start, TASKS_PER_THREAD * threads


@functools.cache
def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise NoughtsError('NOUGHTS_SCHEDULER needs dask: pip install ".[cluster]".') from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise NoughtsError(
            f"No dask scheduler answers at {address}. Start one, or unset NOUGHTS_SCHEDULER."
        ) from None


def _check_workers(client: Any, address: str) -> int:
    """Counts their threads, once every worker is known to run the same code."""
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        digests = client.run(code_digest, on_error="return")
    except (OSError, TimeoutError):
        raise NoughtsError(f"The scheduler at {address} has no workers. Start some.") from None
    for worker, digest in digests.items():
        # A lost connection is a worker that has just died, and the scheduler deals with that.
        if digest != code_digest() and not isinstance(digest, OSError):
            raise NoughtsError(_different_code(f"The worker at {worker}"))
    return max(sum(client.nthreads().values()), 1)


def _different_code(who: str) -> str:
    return f"{who} does not run the same Noughts code as this. Install the same, and restart it."


def _checked(digest: str, function: list[Callable[[Any], Any]]) -> list[Callable[[Any], Any]]:
    """A worker may have joined since the others were checked."""
    if digest != code_digest():
        raise NoughtsError(_different_code("A worker"))
    return function


def _run(digest: str, function: list[Callable[[Any], Any]], task: tuple[Any]) -> Any:
    return _checked(digest, function)[0](*task)


def _wait(future: Any, address: str) -> Any:
    from distributed import KilledWorker

    try:
        return future.result()
    except (CancelledError, KilledWorker, OSError) as error:
        raise NoughtsError(f"The cluster at {address} gave up: {error}") from None
