import ast
from collections.abc import Iterator
from pathlib import Path

from noughts.core.files import atomic, digest, write_json
from noughts.core.project import Project


def main() -> None:
    """Hash the user's own modules that each entry imports, so that editing one re-runs it."""
    project = Project.find()
    with atomic(project.dataset(".sources")) as folder:
        folder.mkdir()
        for section in ("sklearn", "custom"):
            for name in project.names(section):
                entry = project.params[section][name]
                if section == "custom":
                    source = project.root / entry["source"]
                    root, first = source.parent, [source]
                else:
                    classes = [entry["estimator"], *entry.get("grid", {}).get("estimator", [])]
                    root = project.root
                    first = [file for dotted in classes for file in _files_of(dotted, root)]
                write_json(folder / name, sorted(map(digest, _with_imports(first, root))))


def _with_imports(waiting: list[Path], root: Path) -> set[Path]:
    found = set()
    while waiting:
        file = waiting.pop()
        if file not in found and file.is_file():
            found.add(file)
            waiting += _imported_by(file, root) if file.suffix == ".py" else []
    return found


def _imported_by(file: Path, root: Path) -> Iterator[Path]:
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return  # the entry's own stage reports it
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _files_of(alias.name, root)
        elif isinstance(node, ast.ImportFrom):
            base = file.parents[node.level - 1] if node.level else root
            for alias in node.names:
                yield from _files_of(f"{node.module or ''}.{alias.name}", base)


def _files_of(dotted: str, folder: Path) -> Iterator[Path]:
    """The files that importing a dotted name might run."""
    for part in filter(None, dotted.split(".")):
        yield from (folder / f"{part}.py", folder / part / "__init__.py")
        folder /= part
