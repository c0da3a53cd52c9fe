"""Tells the author of a file that follows another convention how to bring it in."""

import inspect
import re
from pathlib import Path
from types import ModuleType
from typing import Any

from noughts.guests.finding import takes

# The likeliest names of a function that chooses a move come first.
_LIKELY_NAMES = ("best|choose|select|pick", "minimax|negamax|alpha_?beta", r"^ai|comp|bot", "move")
_ARGUMENTS = {
    "board|state|grid|cells|node|game|^b$": "board",
    "player|mark|turn|symbol|letter|side|colou?r": "position.mover.upper()",
    "depth": "len(position.legal)",
    "legal|moves|actions": "[int(move) for move in position.legal]",
    "alpha": '-float("inf")',
    "beta": 'float("inf")',
    "max": "True",
}
_STARTER = """Save this starter as adapter.py, fit it to `{name}`, and add --adapter adapter.py:

def move(submission, position):
    # position.board is nine characters, row by row, such as "x...o....".
    board = [" " if mark == "." else mark.upper() for mark in position.board]
    # Return a cell from 0 to 8, or a row and a column.
    return submission.{call}"""


def way_in(module: ModuleType, *, reads_input: bool) -> str:
    """Advice in whole sentences, or nothing if there is none to give."""
    functions = _functions_of(module)
    if takes(functions.get("minimax"), 1):
        return "Its `minimax(board)` looks like CS50's. If so, add --adapter cs50."
    advice = []
    if reads_input:
        command = f"codingame:python {Path(module.__file__ or '').name}"
        advice.append(f"If it reads a referee's lines, as contest bots do, name it as '{command}'.")
    if name := _likeliest(functions):
        call = f"{name}({', '.join(_arguments_of(functions[name]))})"
        advice.append(_STARTER.format(name=name.rpartition(".")[2], call=call))
    return " ".join(advice) or "For other code, write an adapter, and give it with --adapter."


def _functions_of(module: ModuleType) -> dict[str, Any]:
    """Its functions and its classes' methods, by the words that reach each from the module."""
    functions: dict[str, Any] = {}
    for name, value in vars(module).items():
        if getattr(value, "__module__", None) != module.__name__ or name.startswith("_"):
            continue
        if inspect.isclass(value):
            methods = inspect.getmembers(value, inspect.isfunction)
            functions |= {f"{name}().{key}": one for key, one in methods if key[0] != "_"}
        elif callable(value):
            functions[name] = value
    return functions


def _likeliest(functions: dict[str, Any]) -> str | None:
    for pattern in _LIKELY_NAMES:
        for name in reversed(functions):
            if re.search(pattern, name.rpartition(".")[2], re.IGNORECASE):
                return name
    return next((name for name in reversed(functions) if _arguments_of(functions[name])), None)


def _arguments_of(function: Any) -> list[str]:
    """A first guess at each argument, which the user is asked to check."""
    arguments: list[str] = []
    for name, parameter in inspect.signature(function).parameters.items():
        is_required = parameter.default is parameter.empty and "VAR" not in parameter.kind.name
        if is_required and name != "self":
            fitting = (text for key, text in _ARGUMENTS.items() if re.search(key, name.lower()))
            arguments.append(next(fitting, "..." if arguments else "board"))
    return arguments
