"""Progress on standard error. A bar is shown only to a person at a terminal."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

SECONDS_BETWEEN_LINES = 5


def progress(
    items: Iterable[Item],
    label: str,
    total: int | None = None,
    status: Callable[[], str] | None = None,
) -> Iterator[Item]:
    """Yields the items, and shows how far it has come. `status` words that after each item."""
    is_watched = sys.stderr.isatty() and threading.current_thread() is threading.main_thread()
    if is_watched:
        yield from _with_a_bar(items, label, total, status)
    else:
        yield from _with_a_line_now_and_then(items, status)


def _with_a_line_now_and_then(
    items: Iterable[Item], status: Callable[[], str] | None
) -> Iterator[Item]:
    due = 0.0
    for item in items:
        yield item
        if status and time.monotonic() >= due and (line := status()):
            notice(line)
            due = time.monotonic() + SECONDS_BETWEEN_LINES


def _with_a_bar(
    items: Iterable[Item], label: str, total: int | None, status: Callable[[], str] | None
) -> Iterator[Item]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label)
        for item in bar.track(items, total, task_id=task):
            yield item
            bar.update(task, description=status() if status else label)


def notice(message: str) -> None:
    print(message, file=sys.stderr)
