"""A parallel map whose results do not depend on the number of workers."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

from noughts.core.errors import NoughtsError

Task = TypeVar("Task")
Result = TypeVar("Result")

MAX_WORKERS = 1024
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

    Closing the generator, or Ctrl-C, stops the running tasks at their next `checkpoint`.
    """
    workers = workers or default_workers()
    stop = threading.Event()
    pool = ThreadPoolExecutor(workers, initializer=lambda: setattr(_worker, "stop", stop))
    running: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            running.append(pool.submit(function, task))
            if len(running) >= 4 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def checkpoint() -> None:
    """Long tasks call this often, because only the main thread hears Ctrl-C."""
    stop = getattr(_worker, "stop", None)
    if stop is not None and stop.is_set():
        raise CancelledError
