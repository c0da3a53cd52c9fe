"""Runs the parallel map's tasks on dask.distributed."""

import functools
import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from noughts.runtime.errors import NoughtsError
from noughts.runtime.files import digest
from noughts.runtime.imports import SOURCE
from noughts.runtime.parallel import TASKS_PER_THREAD

CONNECT_SECONDS = 10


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
def code_digest() -> str:
    files = (SOURCE / "noughts").rglob("*.py")
    return hashlib.sha256("".join(sorted(map(digest, files))).encode()).hexdigest()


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
    for worker, theirs in digests.items():
        # A lost connection is a worker that has just died, and the scheduler deals with that.
        if theirs != code_digest() and not isinstance(theirs, OSError):
            raise NoughtsError(_different_code(f"The worker at {worker}"))
    return max(sum(client.nthreads().values()), 1)


def _different_code(who: str) -> str:
    return f"{who} does not run the same Noughts code as this. Install the same, and restart it."


def _checked(expected: str, function: list[Callable[[Any], Any]]) -> list[Callable[[Any], Any]]:
    """A worker may have joined since the others were checked."""
    if expected != code_digest():
        raise NoughtsError(_different_code("A worker"))
    return function


def _run(expected: str, function: list[Callable[[Any], Any]], task: tuple[Any]) -> Any:
    return _checked(expected, function)[0](*task)


def _wait(future: Any, address: str) -> Any:
    from distributed import KilledWorker

    try:
        return future.result()
    except (CancelledError, KilledWorker, OSError) as error:
        raise NoughtsError(f"The cluster at {address} gave up: {error}") from None
