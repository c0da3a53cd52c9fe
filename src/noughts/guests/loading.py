"""Runs a user's script or notebook a statement at a time, and keeps account of what did not run."""

import __future__

import ast
import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from noughts.guests.blame import explain, is_the_users, name_of
from noughts.guests.endless import EndlessLoopError, ending_endless_loops, window_call
from noughts.guests.outline import Outline, nodes_run_by
from noughts.guests.prompts import PromptError, Prompts, Stack, stack_of
from noughts.guests.sources import CELL, sources


@dataclass(frozen=True)
class Skipped:
    """Code that did not run, through no fault in it."""

    code: list[ast.AST]
    reason: str
    """A sentence, such as "agent.py, line 9: it asked for input."."""


class Script:
    """A user's file as a module, with a record of which statements ran, were skipped or failed."""

    def __init__(self, path: Path, prompts: Prompts, *names: str) -> None:
        """The module is known by each of the names."""
        self.path = path
        self._prompts = prompts
        self.module = ModuleType(names[0])
        self.module.__file__ = str(path)
        sys.modules.update(dict.fromkeys(names, self.module))
        self.ran: list[ast.AST] = []
        self.skipped: list[Skipped] = []
        self.failures: list[str] = []
        """A sentence for each statement that failed or was stopped."""
        self.errors: list[BaseException] = []
        self.prompted: str | None = None
        """Where it first asked for input."""
        self._trees: dict[str, ast.Module] = {}
        self._outline = Outline({})
        self._flags = 0
        for place, source in sources(path).items():
            try:
                self._trees[place] = ast.parse(source, place)
            except SyntaxError as error:
                if CELL not in place:
                    raise
                self._fail(error)

    def texts(self) -> set[str]:
        """The string literals in it, and in the modules beside it that have been imported."""
        nodes = [node for tree in self.outline().trees.values() for node in ast.walk(tree)]
        constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
        return {value for value in constants if isinstance(value, str)}

    def mentions(self, *words: str) -> bool:
        text = " ".join(map(ast.dump, self._trees.values()))
        return any(word in text for word in words)

    def outline(self) -> Outline:
        """Outlines this file, and the modules beside it that have been imported so far."""
        for file in self.helpers():
            if str(file) not in self._trees:
                with suppress(OSError, SyntaxError, ValueError):
                    self._trees[str(file)] = ast.parse(file.read_bytes(), str(file))
        if self._outline.trees.keys() != self._trees.keys():
            self._outline = Outline(dict(self._trees))
        return self._outline

    def include(self, other: "Script") -> None:
        """Makes another script, such as an adapter, part of this one's outline."""
        self._trees |= other._trees

    def helper_modules(self) -> list[ModuleType]:
        """The modules beside it that have been imported."""
        folder = f"{self.path.parent}{os.sep}"
        found = []
        for module in sys.modules.copy().values():
            file = getattr(module, "__dict__", {}).get("__file__")
            is_beside = isinstance(file, str) and file.startswith(folder) and is_the_users(file)
            if is_beside and module is not self.module:
                found.append(module)
        return found

    def helpers(self) -> list[Path]:
        return sorted({Path(module.__file__ or "") for module in self.helper_modules()})

    def run(self) -> None:
        """A failure in a script is raised, unless it is in a demo or follows from a prompt."""
        with ending_endless_loops(self.outline):
            for place, tree in list(self._trees.items()):
                for statement in tree.body:
                    self._run(statement, place)
        for file in map(str, self.helpers()):
            for statement in self.outline().trees.get(file, ast.Module([], [])).body:
                # Importing a module runs all of it but what stands under its guard.
                if isinstance(statement, ast.If) and _is_main_guard(statement):
                    self._skip_guard(statement, file)
                else:
                    self.ran.append(statement)

    def _skip_guard(self, guard: ast.If, place: str) -> None:
        where = name_of(place, guard.lineno)
        reason = f'{where}: what stands under `if __name__ == "__main__"` is not run.'
        self.skipped.append(Skipped(list(guard.body), reason))

    def _run(self, statement: ast.stmt, place: str) -> None:
        if isinstance(statement, ast.If) and _is_main_guard(statement):
            self._skip_guard(statement, place)
            for other in statement.orelse:
                self._run(other, place)
        elif isinstance(statement, ast.If):
            # Only the branch that is taken counts as having run.
            test = ast.Expression(statement.test)
            finished, holds = self._execute(test, statement, place)
            if finished:
                branch = statement.body if holds else statement.orelse
                for inner in branch:
                    self._run(inner, place)
        elif window := window_call(self.outline(), statement):
            its_place, line = window
            where = name_of(its_place or place, line)
            self.failures.append(f"{where}: this waits for a window to close, so it was not run.")
        else:
            self._execute(ast.Module([statement], []), statement, place)

    def _execute(
        self, code: ast.Module | ast.Expression, statement: ast.stmt, place: str
    ) -> tuple[bool, object]:
        """Runs the code. Says whether it ran to its end and, for a test, whether that holds."""
        self._prompts.latest = None
        finished = False
        value = None
        try:
            mode = "exec" if isinstance(code, ast.Module) else "eval"
            compiled = compile(code, place, mode, self._flags, dont_inherit=True)
            # A `from __future__ import annotations` must hold for the later statements too.
            self._flags |= compiled.co_flags & __future__.annotations.compiler_flag
            value = eval(compiled, vars(self.module))
            value = isinstance(code, ast.Expression) and bool(value)
            finished = True
        except EndlessLoopError as error:
            self.failures.append(
                f"{name_of(*error.args)}: this loop never ends, so it was stopped."
            )
        except (Exception, SystemExit, PromptError) as error:
            self._pass_over(error, statement, place)
        finally:
            sys.settrace(None)
        if self._prompts.latest is not None:
            how = "it asked for input, and nobody typed any."
            where = self._note_cut(self._prompts.latest, statement, place, how)
            # A bare "Press Enter" has no answer that later code could miss.
            if not ast.unparse(statement).startswith("input("):
                self.prompted = self.prompted or where
        elif finished and self.prompted:
            reason = f"{self.prompted}: it asked for input, and went on with no answer."
            self.skipped.append(Skipped(_calls_in(code), reason))
        elif finished:
            self.ran.append(code)
        return finished, value

    def _pass_over(self, error: BaseException, statement: ast.stmt, place: str) -> None:
        """Records why a statement stopped, or raises the error if the file can't go on."""
        if self._prompts.latest is not None:
            return
        if isinstance(error, SystemExit) and not error.code:
            self._note_cut(stack_of(error), statement, place, "it called `exit`.")
        elif type(error).__name__ == "TclError":
            self.failures.append(
                f"{name_of(place, statement.lineno)}: it tried to open a window. Put that under "
                '`if __name__ == "__main__"`.'
            )
        elif isinstance(error, NameError) and self.prompted:
            reason = (
                f"{self.prompted}: it asked for input, so line {statement.lineno} could not run."
            )
            self.skipped.append(Skipped([statement], reason))
        elif self.prompted or CELL in place or self.failures or _may_fail(error, statement):
            self._fail(error)
        else:
            raise error

    def _fail(self, error: BaseException) -> None:
        self.errors.append(error)
        self.failures.append(f"{explain(error, self.path.name).removesuffix('.')}.")

    def _note_cut(self, stack: Stack, statement: ast.stmt, place: str, how: str) -> str:
        """Splits the code on the stack into what had run and what had not. Gives the place."""
        outline = self.outline()
        where = name_of(stack[-1][0], stack[-1][2]) if stack else name_of(place, statement.lineno)
        rest: list[ast.AST] = []
        for depth, (file, first_line, line) in enumerate(stack):
            function = outline.function_at(file, first_line)
            if function:
                rest.append(function)
            tree = outline.trees.get(file, ast.Module([], []))
            if depth == 0:
                body = [statement]
            elif function:
                body = function.body
            else:
                body = tree.body
            done, left = _split_at(body, line)
            self.ran += done
            rest += left
        self.skipped.append(Skipped(rest, f"{where}: {how}"))
        return where


def _split_at(body: list[ast.stmt], line: int) -> tuple[list[ast.AST], list[ast.AST]]:
    """The statements that end before a line, and those that begin after it or may come round."""
    done: list[ast.AST] = []
    left: list[ast.AST] = []
    for statement in body:
        if (statement.end_lineno or statement.lineno) < line:
            done.append(statement)
        elif statement.lineno > line or not _is_a_plain_call(statement):
            left.append(statement)
    return done, left


def _is_a_plain_call(statement: ast.stmt) -> bool:
    """Whether it is a lone call, such as `main()`, whose progress the stack's next frame tells."""
    calls = [node for node in ast.walk(statement) if isinstance(node, ast.Call)]
    return isinstance(statement, ast.Expr) and len(calls) == 1


def _calls_in(code: ast.AST) -> list[ast.AST]:
    return [node for node in nodes_run_by(code) if isinstance(node, ast.Call)]


def _is_main_guard(statement: ast.If) -> bool:
    test = ast.unparse(statement.test)
    return bool(re.search(r"__name__ == '__main__'|'__main__' == __name__", test))


def _may_fail(error: BaseException, statement: ast.stmt) -> bool:
    """Whether the rest of a script is still worth running, as it is after a demo or an exit."""
    is_a_demo = re.match(r"print\(|assert ", ast.unparse(statement)) is not None
    return is_a_demo or isinstance(error, SystemExit | EOFError)
