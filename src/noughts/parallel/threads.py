"""A parallel map whose results do not depend on the number of workers."""

import importlib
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

MAX_WORKERS = 1024
# Enough tasks in flight that no thread waits for its next.
TASKS_PER_THREAD = 4
_worker = threading.local()


def default_workers() -> int:
    """`NOUGHTS_WORKERS`, or else every core. It is no param, since it changes no output."""
    given = os.environ.get("NOUGHTS_WORKERS")
    if not given:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return cores or 1
    if not given.isdecimal() or not 1 <= int(given) <= MAX_WORKERS:
        raise NoughtsError(f"NOUGHTS_WORKERS should be from 1 to {MAX_WORKERS}, but is {given!r}.")
    return int(given)


def ordered_map(
    function: Callable[[Task], Result], tasks: Iterable[Task], workers: int | None = None
) -> Generator[Result, None, None]:
    """Yields results in the order of the tasks, holding only a few at a time.

    They run on that many threads. With no number given, they run on the dask scheduler that
    `NOUGHTS_SCHEDULER` names, or else on every core. Closing the generator, or Ctrl-C, stops local
    tasks at their next `checkpoint`.
    """
    scheduler = None if workers else os.environ.get("NOUGHTS_SCHEDULER")
    # It is loaded by name, since a cluster changes no result, and so is no stage's dependency.
    cluster = importlib.import_module("noughts.parallel.cluster") if scheduler else None
    pool = cluster.remote_pool(scheduler, function) if cluster else _local_pool(function, workers)
    running: deque[Callable[[], Result]] = deque()
    with pool as (start, in_flight):
        for task in tasks:
            running.append(start(task))
            if len(running) >= in_flight:
                yield running.popleft()()
        while running:
            yield running.popleft()()


@contextmanager
def _local_pool(
    function: Callable[[Task], Result], workers: int | None
) -> Iterator[tuple[Callable[[Task], Callable[[], Result]], int]]:
    workers, stop = workers or default_workers(), threading.Event()
    threads = ThreadPoolExecutor(workers, initializer=lambda: setattr(_worker, "stop", stop))
    try:
        yield lambda task: threads.submit(function, task).result, TASKS_PER_THREAD * workers
    finally:
        stop.set()
        threads.shutdown(cancel_futures=True)


def checkpoint() -> None:
    """Long tasks call this often, because only the main thread hears Ctrl-C."""
    stop = getattr(_worker, "stop", None)
    if stop is not None and stop.is_set():
        raise CancelledError
