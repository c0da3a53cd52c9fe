"""Progress on standard error: a bar for a person at a terminal, and lines for a pipe or a log."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

SECONDS_BETWEEN_LINES = 5
LONGEST_SILENCE = 15
_subject: ContextVar[str | None] = ContextVar("subject", default=None)


@contextmanager
def working_on(subject: str) -> Iterator[None]:
    """Inside this, long work reports its progress in lines that start with the subject's name."""
    token = _subject.set(subject)
    try:
        yield
    finally:
        _subject.reset(token)


class Heartbeat(threading.Thread):
    """Breaks a long silence, since one call of a library or a user's code can't report progress.

    It takes no lock that other code needs, so a process may fork while it runs.
    """

    last_line = 0.0
    """When a line of progress was last printed."""
    bars = 0
    """How many bars are on the screen. A line would be drawn over them."""

    def __init__(self, subject: str) -> None:
        super().__init__(daemon=True)
        self._subject = subject
        self._finished = threading.Event()

    def __enter__(self) -> None:
        self.start()

    def __exit__(self, *error: object) -> None:
        self._finished.set()
        self.join()

    def run(self) -> None:
        started = Heartbeat.last_line = time.monotonic()
        while not self._finished.wait(LONGEST_SILENCE / 10):
            now = time.monotonic()
            if now - Heartbeat.last_line >= LONGEST_SILENCE and not Heartbeat.bars:
                line = f"{self._subject}: still working, after {now - started:,.0f} s\n"
                # `print` would take the lock of `sys.stderr`.
                os.write(2, line.encode())
                Heartbeat.last_line = now


class Ticker:
    """Prints a line about the work in hand now and then, and none about work that is short."""

    def __init__(self) -> None:
        self._started = self._printed = time.monotonic()

    def tick(self, state: str) -> None:
        subject = _subject.get()
        now = time.monotonic()
        if subject and now - self._printed >= SECONDS_BETWEEN_LINES:
            notice(f"{subject}: {state}, after {now - self._started:,.0f} s")
            self._printed = now


def progress(
    items: Iterable[Item],
    label: str,
    total: int | None = None,
    status: Callable[[], str] | None = None,
) -> Iterator[Item]:
    """Yields the items, and shows how far it has come. `status` words that after each item."""
    can_redraw = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    if can_redraw and threading.current_thread() is threading.main_thread():
        yield from _with_a_bar(items, label, total, status)
    elif status:
        yield from _with_its_status(items, status)
    else:
        yield from _with_a_count(items, label, total)


def _with_its_status(items: Iterable[Item], status: Callable[[], str]) -> Iterator[Item]:
    due = 0.0
    for item in items:
        yield item
        if time.monotonic() >= due and (line := status()):
            notice(line)
            due = time.monotonic() + SECONDS_BETWEEN_LINES


def _with_a_count(items: Iterable[Item], label: str, total: int | None) -> Iterator[Item]:
    if total is None and isinstance(items, Sized):
        total = len(items)
    of_total = "" if total is None else f" of {total:,}"
    ticker = Ticker()
    for done, item in enumerate(items, start=1):
        yield item
        ticker.tick(f"{label}, {done:,}{of_total}")


def _with_a_bar(
    items: Iterable[Item], label: str, total: int | None, status: Callable[[], str] | None
) -> Iterator[Item]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label)
        Heartbeat.bars += 1
        try:
            for item in bar.track(items, total, task_id=task):
                yield item
                bar.update(task, description=status() if status else label)
        finally:
            Heartbeat.bars -= 1


def notice(message: str) -> None:
    # The line ends in the same write, so that those of two threads are not mixed.
    print(f"{message}\n", end="", file=sys.stderr)
    Heartbeat.last_line = time.monotonic()
