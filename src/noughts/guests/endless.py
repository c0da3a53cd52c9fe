"""Ends a window's loop, which would keep a file from ever finishing loading."""

import _thread
import ast
import builtins
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

from noughts.guests.blame import InterruptionError
from noughts.guests.outline import (
    Function,
    Outline,
    is_named_for_training,
    last_name,
    nodes_run_by,
    writes,
)
from noughts.guests.prompts import leave

SECONDS_BETWEEN_LOOKS = 0.25
LOOKS = 8
# These wait inside a library for a window's events, where nothing can interrupt them.
_BLOCKING = ("mainloop", "exitonclick", "exec_", "app.exec", "turtle.done", "event.wait")
_POLLING = ("event.get", "event.poll", "display.flip", "display.update", "waitKey")


class EndlessLoopError(InterruptionError):
    """The file is waiting for a window to close."""


def window_call(outline: Outline, statement: ast.stmt) -> tuple[str | None, int] | None:
    """The place and the line at which a statement would hand over to a window, if it would.

    The place is None if that is the statement's own.
    """
    if line := _line_of_call([statement], _BLOCKING):
        return None, line
    for function in outline.reached_from([statement]):
        if line := _line_of_call(function.body, _BLOCKING):
            return outline.places[function], line
    return None


@contextmanager
def ending_endless_loops(outline: Callable[[], Outline]) -> Iterator[None]:
    """Raises `EndlessLoopError` in a loop that runs for two seconds and is not learning."""
    is_done = threading.Event()
    main = threading.get_ident()
    stuck: list[tuple[FrameType, ast.While]] = []

    def watch() -> None:
        looks: dict[tuple[FrameType, ast.While], int] = {}
        while not is_done.wait(SECONDS_BETWEEN_LOOKS):
            loops = list(_idle_loops(outline(), sys._current_frames()[main]))
            looks = {loop: looks.get(loop, 0) + 1 for loop in loops}
            stuck[:] = [loop for loop in loops if looks[loop] >= LOOKS]
            if stuck:
                _thread.interrupt_main(signal.SIGTERM)

    def stop(number: int, frame: FrameType | None) -> None:
        # The watcher may empty the list at any moment, so it is read only once.
        outermost = stuck[-1:]
        if outermost:
            its_frame, loop = outermost[0]
            error = EndlessLoopError(its_frame.f_code.co_filename, loop.lineno)
            stuck.clear()
            leave(frame, error)

    previous = signal.signal(signal.SIGTERM, stop)
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        is_done.set()
        watcher.join()
        stuck.clear()
        signal.signal(signal.SIGTERM, previous)


def _idle_loops(outline: Outline, frame: FrameType | None) -> Iterator[tuple[FrameType, ast.While]]:
    """Yields each idle `while` loop that is now running, from the innermost frame outwards."""
    while frame:
        line = frame.f_lineno or 0
        body = _body_run_by(outline, frame)
        loops = [
            node
            for statement in body
            for node in nodes_run_by(statement)
            if isinstance(node, ast.While | ast.For) and node.lineno <= line <= _end_of(node)
        ]
        # Only the outermost counts: one game's loop inside a loop over games is not endless.
        if loops and isinstance(loops[0], ast.While) and _is_idle(outline, loops[0]):
            yield frame, loops[0]
        frame = frame.f_back


def _body_run_by(outline: Outline, frame: FrameType) -> list[ast.stmt]:
    """Gives the statements of a frame's module or function, or none if they are not the user's."""
    code = frame.f_code
    tree = outline.trees.get(code.co_filename)
    if tree is None:
        return []
    if code.co_name == "<module>":
        return tree.body
    function = outline.function_at(code.co_filename, code.co_firstlineno)
    return function.body if function else []


def _is_idle(outline: Outline, loop: ast.While) -> bool:
    """Whether it runs on a flag, and either serves a window, can't end or computes nothing."""
    test = loop.test.operand if isinstance(loop.test, ast.UnaryOp) else loop.test
    if not isinstance(test, ast.Constant | ast.Name | ast.Attribute):
        return False
    functions = outline.reached_from(loop.body)
    code = [*loop.body, *(statement for function in functions for statement in function.body)]
    if _line_of_call(code, _POLLING):
        return True
    flag = last_name(test)
    return not _can_end(loop, flag, code) or not _computes(outline, loop, flag, functions, code)


def _can_end(loop: ast.While, flag: str | None, code: list[ast.stmt]) -> bool:
    exits = ast.Break | ast.Return | ast.Yield | ast.YieldFrom
    if any(isinstance(node, exits) for node in nodes_run_by(loop)):
        return True
    nodes = [node for statement in code for node in nodes_run_by(statement)]
    names = {last_name(node) for node in nodes} - {None}
    raises = any(isinstance(node, ast.Raise) for node in nodes)
    return raises or bool(names & {flag, "exit", "quit", "next"})


def _computes(
    outline: Outline,
    loop: ast.While,
    flag: str | None,
    functions: list[Function],
    code: list[ast.stmt],
) -> bool:
    """Whether the loop may produce anything that later code could use."""
    if any(is_named_for_training(one.name) or writes(one) for one in functions):
        return True
    inside = set(ast.walk(loop))
    outside = [node for tree in outline.trees.values() for node in ast.walk(tree)]
    named_outside = {last_name(node) for node in outside if node not in inside}
    written = {use.name for use in writes(loop)} - {flag}
    known = {*vars(builtins), "sleep", "tick", *(function.name for function in functions)}
    nodes = [node for statement in code for node in nodes_run_by(statement)]
    called = {last_name(node) for node in nodes if isinstance(node, ast.Call)}
    returns = any(isinstance(node, ast.Return) and node.value for node in nodes_run_by(loop))
    return bool(written & named_outside or called - known or returns)


def _line_of_call(code: list[ast.stmt], endings: tuple[str, ...]) -> int | None:
    for statement in code:
        for node in nodes_run_by(statement):
            if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(endings):
                return node.lineno
    return None


def _end_of(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno
