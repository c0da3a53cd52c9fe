"""Tells a user's code from a library's, and finds the line of theirs that an error came from."""

import linecache
import os
import sys
import sysconfig
import traceback
from pathlib import Path

from noughts.guests.answers import AnswerError
from noughts.support.errors import NoughtsError
from noughts.support.versions import PACKAGE

_LIBRARIES = (f"{PACKAGE}{os.sep}", "<frozen", *map(sysconfig.get_path, ("stdlib", "purelib")))


class InterruptionError(BaseException):
    """Raised inside the user's code to stop it. No `except Exception` of theirs can catch it."""


class TimeUpError(InterruptionError):
    """The user's code has had all its time."""


def is_the_users(file: str) -> bool:
    return not file.startswith(_LIBRARIES) and "-packages" not in file


def is_a_library(module: object) -> bool:
    """Whether the module of that name belongs to Python, to Noughts or to an installed package."""
    name = str(module).partition(".")[0]
    package = sys.modules.get(name)
    if package is None or name == "__main__":
        return False
    file = getattr(package, "__file__", None) or next(iter(getattr(package, "__path__", ())), None)
    return not is_the_users(file) if file else name in sys.stdlib_module_names


def explain(error: BaseException, fallback: str) -> str:
    """The last line of the user's that an error passed through, and the error."""
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    if not isinstance(error, NoughtsError | AnswerError | InterruptionError):
        text = f"{type(error).__name__}: {text[:300]}"
    if place := last_place(error):
        return f"{name_of(*place)}: {text}"
    return f"{fallback}: {text}"


def code_at(error: BaseException) -> str:
    """Gives the text of the last line of the user's that an error passed through."""
    place = last_place(error)
    return linecache.getline(*place).strip()[:200] if place else ""


def name_of(file: str, line: int) -> str:
    return f"{Path(file).name}, line {line}"


def last_place(error: BaseException) -> tuple[str, int] | None:
    frames = traceback.walk_tb(error.__traceback__)
    places = [(frame.f_code.co_filename, line) for frame, line in frames]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
    own = [(file, line) for file, line in places if is_the_users(file) and file != "<string>"]
    return own[-1] if own else None
