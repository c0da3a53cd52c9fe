"""A parallel map whose results do not depend on the number of workers."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from noughts.support.errors import NoughtsError

Task = TypeVar("Task")
Result = TypeVar("Result")
Pool = tuple[Callable[[Task], Callable[[], Result]], int]
"""A function that starts a task and returns a way to wait for it, and the number of threads."""

MAX_WORKERS = 1024
# This many tasks are started for each thread, so that none waits for its next.
TASKS_PER_THREAD = 4
_worker = threading.local()


def default_workers() -> int:
    """Returns `NOUGHTS_WORKERS`, or else the number of cores. It changes no result."""
    given = os.environ.get("NOUGHTS_WORKERS")
    if not given:
        return _cores()
    if not given.isdecimal() or not 1 <= int(given) <= MAX_WORKERS:
        raise NoughtsError(f"NOUGHTS_WORKERS should be from 1 to {MAX_WORKERS}, but is {given!r}.")
    return int(given)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def ordered_map(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    workers: int | None = None,
    at_once: Callable[[Result], object] = lambda result: None,
) -> Generator[Result, None, None]:
    """Yields results in the order of the tasks, holding only a few at a time.

    They run on that many threads. With no number given, they run on the dask scheduler that
    `NOUGHTS_SCHEDULER` names, or else on every core. Closing the generator, or Ctrl-C, stops local
    tasks at their next `checkpoint`.

    `at_once` gets each result as soon as this machine has it: in any order, and on any thread.
    """
    running: deque[Callable[[], Result]] = deque()
    with _pool(function, workers, at_once) as (start, threads):
        for task in tasks:
            running.append(start(task))
            if len(running) >= TASKS_PER_THREAD * threads:
                wait_for_oldest = running.popleft()
                yield wait_for_oldest()
        while running:
            wait_for_oldest = running.popleft()
            yield wait_for_oldest()


@contextmanager
def _pool(
    function: Callable[[Task], Result], workers: int | None, at_once: Callable[[Result], object]
) -> Iterator[Pool[Task, Result]]:
    def handed_over(result: Result) -> Result:
        at_once(result)
        return result

    def run_here(task: Task) -> Result:
        return handed_over(function(task))

    scheduler = os.environ.get("NOUGHTS_SCHEDULER")
    if workers or not scheduler:
        threads = workers or default_workers()
        with _local_pool(run_here, threads) as pool:
            yield pool
        return

    from noughts.parallel.cluster import remote_pool

    with remote_pool(scheduler, function) as (start_remotely, threads):

        def start(task: Task) -> Callable[[], Result]:
            wait = start_remotely(task)
            return lambda: handed_over(wait())

        yield start, threads


@contextmanager
def _local_pool(function: Callable[[Task], Result], workers: int) -> Iterator[Pool[Task, Result]]:
    stop = threading.Event()

    def listen_for_stop() -> None:
        _worker.stop = stop

    def start(task: Task) -> Callable[[], Result]:
        return threads.submit(function, task).result

    threads = ThreadPoolExecutor(workers, initializer=listen_for_stop)
    try:
        yield start, workers
    finally:
        stop.set()
        threads.shutdown(cancel_futures=True)


def checkpoint() -> None:
    """Stops a task whose map was closed. Long tasks call it, since threads don't hear Ctrl-C."""
    stop = getattr(_worker, "stop", None)
    if stop is not None and stop.is_set():
        raise CancelledError
