"""Which files a module runs. They are read, since importing some of them takes seconds.

A module that is loaded by name, with `importlib`, is not followed. That keeps one game, learner or
evaluator out of the others' code.
"""

import ast
import functools
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from noughts.support.files import digest

SOURCE = Path(__file__).parents[2]


def follow(
    modules: Iterable[str], folders: Sequence[Path] = (SOURCE,)
) -> tuple[set[Path], set[str]]:
    """The files in the folders that importing the modules may run, and the libraries they use."""
    files, libraries, seen, waiting = set[Path](), set[str](), set[str](), list(modules)
    while waiting:
        if (module := waiting.pop()) in seen:
            continue
        seen.add(module)
        package = module.rpartition(".")[0]
        found = [file for folder in folders for file in _files_of(module, folder) if file.is_file()]
        for file in found:
            waiting += imports_in(file, module if file.stem == "__init__" else package)
        files.update(found)
        if package:
            waiting.append(package)
        elif not found:
            libraries.add(module)
    return files, libraries


def _files_of(module: str, folder: Path) -> tuple[Path, Path]:
    path = module.replace(".", "/")
    return folder / f"{path}.py", folder / path / "__init__.py"


@functools.cache
def imports_in(file: Path, package: str = "") -> list[str]:
    return imports_of(file.read_bytes(), package)


def imports_of(code: bytes, package: str = "") -> list[str]:
    try:
        return list(_imports(ast.parse(code).body, package))
    except (SyntaxError, ValueError):
        return []  # running it will say so


def _imports(statements: Iterable[ast.AST], package: str) -> Iterator[str]:
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = f"{package}.".split(".")[: -node.level] if node.level else []
            for alias in node.names:
                yield ".".join(filter(None, [*above, node.module, alias.name]))
        elif isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
            yield from _imports(node.orelse, package)
        elif not isinstance(node, ast.expr):
            yield from _imports(ast.iter_child_nodes(node), package)


@functools.cache
def source_hash(*modules: str) -> str:
    """Changes with the modules, and with all of ours that they import."""
    digests = sorted(map(digest, follow(modules)[0]))
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:16]
