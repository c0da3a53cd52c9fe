"""Runs a user's script or notebook for its definitions, without its demo or its prompts."""

import __future__

import ast
import inspect
import itertools
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from noughts.agents.own import cs50
from noughts.runtime.errors import NoughtsError

ADAPTERS = {"cs50": Path(cs50.__file__)}
CELL = ", cell "


def adapter_file(name: str, folder: Path = Path()) -> Path:
    if name not in ADAPTERS and not (folder / name).is_file():
        raise NoughtsError(
            f"The adapter '{name}' is no file, and not one of: {', '.join(ADAPTERS)}."
        )
    return ADAPTERS.get(name, folder / name).resolve()


def names_used_by(adapter: Path) -> list[str]:
    """What an adapter takes from a submission."""
    code = adapter.read_text("utf-8", "replace")
    module = re.search(r"def move\(\s*(\w+)", code)
    return re.findall(rf"\b{module[1]}\.(\w+)", code) if module else []


def sources(path: Path) -> dict[str, bytes]:
    """Its code, by where it stands: the file, or each of a notebook's cells."""
    if path.suffix.lower() != ".ipynb":
        return {str(path): path.read_bytes()}
    import nbformat

    try:
        cells = nbformat.reads(path.read_text("utf-8-sig"), as_version=4).cells  # type: ignore[no-untyped-call]
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise NoughtsError("it is not a notebook that Jupyter could open") from None
    return {
        f"{path}{CELL}{number}": _without_magics(cell.source).encode()
        for number, cell in enumerate(cells, start=1)
        if cell.cell_type == "code"
    }


def _without_magics(cell: str) -> str:
    cell = re.sub(r"(?m)^([ \t]*)%time +", r"\1", cell)
    return re.sub(r"(?m)^([ \t]*)(\w+ *= *)?(!|%%?)[A-Za-z](.*\\\n)*.*", r"\1pass", cell)


def run(path: Path, *names: str) -> tuple[ModuleType, list[BaseException]]:
    """The module, and what went wrong in the statements that were passed over.

    Those are a notebook's that fail, a script's prints and asserts, and all that fail once it has
    begun to talk to a user.
    """
    module = ModuleType(names[0])
    sys.modules.update(dict.fromkeys(names, module))
    module.__file__, passed_over, flags = str(path), list[BaseException](), 0
    for place, source in sources(path).items():
        statements: list[ast.stmt] = []
        try:
            statements = ast.parse(source, place).body
        except SyntaxError as error:
            if CELL not in place:
                raise
            passed_over.append(error)
        for statement in statements:
            try:
                code = compile(ast.Module([statement], []), place, "exec", flags, dont_inherit=True)
                flags |= code.co_flags & __future__.annotations.compiler_flag
                beside_if_need_be(path, lambda: exec(code, vars(module)))  # noqa: B023
            except (Exception, SystemExit, PromptError) as error:
                has_talked = any(isinstance(one, TALK) for one in (*passed_over, error))
                is_a_demo = re.match(r"print\(|assert ", ast.unparse(statement))
                if not (has_talked or is_a_demo or CELL in place):
                    raise
                passed_over.append(error)
    return module, passed_over


def beside_if_need_be(path: Path, work: Callable[[], Any]) -> Any:
    """Code that opens a file by its bare name was written to run in its own folder."""
    try:
        return work()
    except FileNotFoundError as error:
        if not (path.parent / str(error.filename)).exists():
            raise
    os.chdir(path.parent)
    return work()


class PromptError(BaseException):
    """Gets out of a loop that catches every `Exception`, and asks again."""


TALK = (EOFError, SystemExit, PromptError)
_NOBODY = "it asked for input, and nobody is there to type"
_prompts = itertools.count(1)


def no_input(prompt: object = "") -> str:
    """Stands in for `input`. A loop that goes on asking meets ever stronger means."""
    count, frame = next(_prompts), inspect.currentframe()
    if count % 50 == 0:
        # A bare `except:` catches anything, but not what is raised in its own handler.
        sys.settrace(lambda *_: None)
        while (frame := frame and frame.f_back) and not _is_ours(frame):
            frame.f_trace = _leave
    raise (EOFError if count % 10 else PromptError)(_NOBODY)


def _is_ours(frame: FrameType) -> bool:
    return Path(frame.f_code.co_filename).parent == Path(__file__).parent


def _leave(frame: FrameType, event: str, details: object) -> Any:
    if event == "line":
        raise PromptError(_NOBODY)
    return _leave
