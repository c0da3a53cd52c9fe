"""A parallel map on forked copies of this process, for work that threads can't share.

Training in torch or scikit-learn holds the GIL for much of the time, and draws from generators
that a whole process shares. A fork has its own of both. It starts with all that this process has
loaded, so it imports nothing again, and only its results need to be pickled.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, TypeVar

from noughts.parallel.threads import default_workers
from noughts.support.errors import NoughtsError
from noughts.support.progress import Heartbeat

Result = TypeVar("Result")

_inherited_jobs: list[Callable[[], Any]] = []
"""In a fork, the jobs that it may be asked to run."""


@contextmanager
def in_forks(jobs: Sequence[Callable[[], Result]]) -> Iterator[Iterator[Result]]:
    """Starts the jobs, and gives their results in order. Leaving the block stops all of them.

    Where forking is unsafe or gains nothing, each job runs in this process when its result is
    asked for. So a job must return all that it makes, and seed the generators that it uses.
    """
    cores = default_workers()
    workers = min(cores, len(jobs))
    if workers < 2 or not can_fork():
        yield (job() for job in jobs)
        return

    # The forks end when this pipe closes, which the system sees to even if this process is killed.
    reader, writer = os.pipe()
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(workers, context, _start_fork, (jobs, reader, writer))
    try:
        numbers = range(len(jobs))
        threads = [cores // _jobs_in_round(number, len(jobs), workers) for number in numbers]
        futures = [pool.submit(_run_job, number, threads[number]) for number in numbers]
        yield (future.result() for future in futures)
    except BrokenProcessPool:
        raise NoughtsError(
            "one of its processes died, perhaps for lack of memory. "
            "Set NOUGHTS_WORKERS=1 to run one at a time."
        ) from None
    finally:
        os.close(writer)
        pool.shutdown()
        os.close(reader)


def can_fork() -> bool:
    """Whether a fork of this process would work."""
    # Windows has no fork, and the system's libraries on macOS do not survive one.
    if sys.platform != "linux":
        return False
    # A lock that another thread holds would stay locked in the fork for ever.
    threads = [thread for thread in threading.enumerate() if not isinstance(thread, Heartbeat)]
    if len(threads) > 1 or multiprocessing.current_process().daemon:
        return False
    # CUDA can't be used in the fork of a process that has looked for it.
    torch = sys.modules.get("torch")
    return not (torch and torch.cuda.is_available())


def _jobs_in_round(number: int, jobs: int, workers: int) -> int:
    """Counts the jobs that run at the same time as that one. The last round may have fewer."""
    first_of_round = number - number % workers
    return min(workers, jobs - first_of_round)


def _start_fork(jobs: Sequence[Callable[[], Any]], reader: int, writer: int) -> None:
    _inherited_jobs[:] = jobs
    # The parent hears Ctrl-C too, and stops the forks without a traceback from each.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # The forks' progress bars would be drawn over the parent's.
    os.environ["TERM"] = "dumb"
    os.close(writer)
    threading.Thread(target=_exit_when_closed, args=(reader,), daemon=True).start()


def _exit_when_closed(reader: int) -> None:
    os.read(reader, 1)
    os._exit(0)


def _run_job(number: int, threads: int) -> Any:
    os.environ["NOUGHTS_WORKERS"] = str(threads)
    try:
        return _inherited_jobs[number]()
    finally:
        # The fork will exit without flushing what the job printed.
        sys.stdout.flush()
