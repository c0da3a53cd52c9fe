"""Runs the parallel map's tasks on dask.distributed."""

import functools
import hashlib
import operator
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import cloudpickle

from noughts.parallel.threads import TASKS_PER_THREAD
from noughts.support.errors import NoughtsError
from noughts.support.files import digest
from noughts.support.imports import SOURCE

CONNECT_SECONDS = 10


@contextmanager
def remote_pool(
    address: str, function: Callable[[Any], Any]
) -> Iterator[tuple[Callable[[Any], Callable[[], Any]], int]]:
    """Yields a way to start a task, which returns a way to wait for it, and how many to start."""
    client = _connect(address)
    threads = _check_workers(client, address)
    # Sent once, as a task and not as data, so that it is made again if its worker dies. The
    # scheduler sees only bytes and the standard library, and so needs no Noughts.
    work = functools.partial(_run, code_digest(), _Pickled(cloudpickle.dumps(function)))
    shared = client.submit(pickle.loads, pickle.dumps(work), pure=False)

    def start(task: Any) -> Callable[[], Any]:
        future = client.submit(operator.call, shared, cloudpickle.dumps(task), pure=False)
        return functools.partial(_wait, future, address)

    yield start, TASKS_PER_THREAD * threads


@dataclass
class _Pickled:
    """Opened only once the worker is known to run the same code."""

    data: bytes

    @functools.cached_property
    def value(self) -> Any:
        return pickle.loads(self.data)


@functools.cache
def code_digest() -> str:
    # An installed copy also holds the files of a new project.
    files = [file.relative_to(SOURCE) for file in (SOURCE / "noughts").rglob("*.py")]
    digests = sorted(digest(SOURCE / file) for file in files if "checkout" not in file.parts)
    return hashlib.sha256("".join(digests).encode()).hexdigest()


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


def _run(expected: str, function: _Pickled, task: bytes) -> Any:
    """A worker may have joined since the others were checked."""
    if expected != code_digest():
        raise NoughtsError(_different_code("A worker"))
    return function.value(pickle.loads(task))


def _wait(future: Any, address: str) -> Any:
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
