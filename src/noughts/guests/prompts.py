"""Stands in for `input`, where nobody is there to type."""

import inspect
import sys
import traceback
from collections.abc import Iterable
from types import FrameType
from typing import Any, NoReturn

from noughts.guests.blame import InterruptionError, is_the_users
from noughts.support.versions import PACKAGE

Stack = list[tuple[str, int, int]]
"""For each of the user's frames, outermost first: its place, its first line and its current one."""

_NOBODY = "it asked for input, and nobody is there to type"


class PromptError(InterruptionError):
    """Gets out of a loop that catches every `Exception`, and asks again."""


class Prompts:
    def __init__(self) -> None:
        self.count = 0
        self.latest: Stack | None = None
        """Where the first prompt was, since this was last cleared."""

    def __call__(self, prompt: object = "") -> NoReturn:
        """Raises `EOFError`. If the code keeps asking, it raises what is ever harder to catch."""
        self.count += 1
        frame = inspect.currentframe()
        if self.latest is None:
            self.latest = _as_stack(traceback.walk_stack(frame))[::-1]
        if self.count % 50 == 0:
            leave(frame and frame.f_back, PromptError(_NOBODY))
        if self.count % 10 == 0:
            raise PromptError(_NOBODY)
        raise EOFError(_NOBODY)


def leave(frame: FrameType | None, error: BaseException) -> NoReturn:
    """Raises an error so that not even a bare `except:` can keep the user's code going."""

    def raise_again(frame: FrameType, event: str, details: object) -> Any:
        # A handler can't catch what is raised on its own first line.
        if event == "line":
            raise error
        return raise_again

    sys.settrace(lambda *_: None)
    while frame and not frame.f_code.co_filename.startswith(str(PACKAGE / "guests")):
        frame.f_trace = raise_again
        frame = frame.f_back
    raise error


def stack_of(error: BaseException) -> Stack:
    """The stack as it stood when the error was raised."""
    return _as_stack(traceback.walk_tb(error.__traceback__))


def _as_stack(frames: Iterable[tuple[FrameType, int]]) -> Stack:
    stack = []
    for frame, line in frames:
        code = frame.f_code
        if is_the_users(code.co_filename):
            first = 0 if code.co_name == "<module>" else code.co_firstlineno
            stack.append((code.co_filename, first, line))
    return stack
