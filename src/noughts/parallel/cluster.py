"""Runs the parallel map's tasks on dask.distributed."""

import functools
import operator
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import cloudpickle

from noughts.support.errors import NoughtsError
from noughts.support.versions import library_version

CONNECT_SECONDS = 10


@contextmanager
def remote_pool(
    address: str, function: Callable[[Any], Any]
) -> Iterator[tuple[Callable[[Any], Callable[[], Any]], int]]:
    """Yields a way to start a task, which returns a way to wait for it, and the thread count."""
    client = _connect(address)
    threads = _check_workers(client, address)
    # The function is sent once, as a task and not as data, so that it is made again if its worker
    # dies. The scheduler sees only bytes and the standard library, and so needs no Noughts.
    work = functools.partial(_run, library_version(), _Pickled(cloudpickle.dumps(function)))
    shared = client.submit(pickle.loads, pickle.dumps(work), pure=False)

    def start(task: Any) -> Callable[[], Any]:
        future = client.submit(operator.call, shared, cloudpickle.dumps(task), pure=False)
        return functools.partial(_wait, future, address)

    yield start, threads


@dataclass
class _Pickled:
    """A value that is unpickled only once the worker is known to run the same code."""

    data: bytes

    @functools.cached_property
    def value(self) -> Any:
        return pickle.loads(self.data)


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
    """Checks that every worker runs the same code, and counts their threads."""
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        versions = client.run(library_version, on_error="return")
    except (OSError, TimeoutError):
        raise NoughtsError(f"The scheduler at {address} has no workers. Start some.") from None
    for worker, theirs in versions.items():
        # A lost connection is a worker that has just died, and the scheduler deals with that.
        if theirs != library_version() and not isinstance(theirs, OSError):
            raise NoughtsError(_different_code(f"The worker at {worker}"))
    return max(sum(client.nthreads().values()), 1)


def _different_code(who: str) -> str:
    return f"{who} does not run the same Noughts code as this. Install the same, and restart it."


def _run(expected: str, function: _Pickled, task: bytes) -> Any:
    """Runs a task on a worker, which may have joined since the others were checked."""
    if expected != library_version():
        raise NoughtsError(_different_code("A worker"))
    return function.value(pickle.loads(task))


def _wait(future: Any, address: str) -> Any:
    """Waits for a result, for as long as the cluster has a worker to make it."""
    from distributed import KilledWorker

    try:
        while True:
            with suppress(TimeoutError):
                return future.result(timeout=1)
            future.client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        raise NoughtsError(
            f"The scheduler at {address} has lost all its workers. Start some, and run this again."
        ) from None
    except ImportError:
        raise NoughtsError(_different_code("A worker")) from None
    except (CancelledError, KilledWorker, OSError) as error:
        raise NoughtsError(f"The cluster at {address} gave up: {error}") from None
