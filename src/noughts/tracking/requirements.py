"""Lists the packages that a stored agent needs in order to play."""

import ast
import functools
import json
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path

from noughts.agents.store import Stored

# The model's copy of Noughts needs these. Noughts itself is left out, since on a package index
# that name may be someone else's.
FOR_EVERY_AGENT = (
    "mlflow",
    "numba",
    "numpy",
    "pandas",
    "platformdirs",
    "psutil",
    "pydantic",
    "rich",
    "ruamel.yaml",
    "scipy",
    "threadpoolctl",
)
# A user's code runs confined, which on Linux needs these.
FOR_CONFINEMENT = ("py-landlock", "pyseccomp")


def requirements_of(agent_file: Path) -> list[str]:
    """The lines of a requirements file, with the versions that are installed here."""
    stored = Stored.load(agent_file)
    if stored.kind != "code":
        return [_pinned(package) for package in FOR_EVERY_AGENT]
    packages = set(FOR_EVERY_AGENT)
    for module in _imported_modules(stored):
        if module == "noughts":
            packages.add("gymnasium")  # The code may use `noughts.envs`.
        else:
            packages.update(_packages_by_module().get(module, []))
    lines = [_pinned(package) for package in sorted(packages)]
    return lines + [f"{_pinned(package)}; sys_platform == 'linux'" for package in FOR_CONFINEMENT]


def _pinned(package: str) -> str:
    try:
        version = metadata.version(package)
    except metadata.PackageNotFoundError:
        return package
    # A local label, as in 2.13.0+cpu, is unknown to the package index.
    return f"{package}=={version.partition('+')[0]}"


@functools.cache
def _packages_by_module() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


def _imported_modules(stored: Stored) -> set[str]:
    """The top-level modules that the agent's own files import."""
    modules = set[str]()
    for number, name in enumerate(stored.details["files"]):
        content = stored.arrays[f"file_{number}"].tobytes()
        suffix = Path(name).suffix.lower()
        if suffix == ".py":
            modules.update(_imports_in(content))
        elif suffix == ".ipynb":
            modules.add("nbformat")  # Noughts reads the notebook with it.
            for cell in _code_cells(content):
                modules.update(_imports_in(cell))
    return modules


def _code_cells(notebook: bytes) -> Iterator[str]:
    """Yield the Python of each cell, without the lines that are for IPython."""
    try:
        cells = json.loads(notebook).get("cells", [])
    except ValueError:
        return
    for cell in cells:
        if cell.get("cell_type") == "code":
            lines = "".join(cell["source"]).splitlines()
            yield "\n".join(line for line in lines if not line.lstrip().startswith(("%", "!")))


def _imports_in(code: str | bytes) -> Iterator[str]:
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError):
        return  # Code that does not parse has not run either.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and node.level == 0:
            yield node.module.partition(".")[0]
