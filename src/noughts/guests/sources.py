"""Reads the code of a script or a notebook, and of an adapter."""

import linecache
import re
from pathlib import Path

from noughts.support.errors import NoughtsError

ADAPTERS = {"cs50": Path(__file__).with_name("cs50.py")}
CELL = ", cell "
_RUNS_A_FILE = r"(?m)^([ \t]*)(%run|!python3?) +(?!-m +pip|-V|--version).*"
_MAGIC = r"(?m)^([ \t]*)(\w+ *= *)?(!|%%?)[A-Za-z](.*\\\n)*.*"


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
    """Gives a file's code, by where it stands: the file, or each of a notebook's cells."""
    if path.suffix.lower() != ".ipynb":
        return {str(path): path.read_bytes()}
    import nbformat

    try:
        cells = nbformat.reads(path.read_text("utf-8-sig"), as_version=4).cells  # type: ignore[no-untyped-call]
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise NoughtsError("it is not a notebook that Jupyter could open") from None
    code = {
        f"{path}{CELL}{number}": _without_magics(cell.source)
        for number, cell in enumerate(cells, start=1)
        if cell.cell_type == "code"
    }
    # A cell is no file, so this is how an error can show its line.
    for place, text in code.items():
        linecache.cache[place] = (len(text), None, text.splitlines(keepends=True), place)
    return {place: text.encode() for place, text in code.items()}


def _without_magics(cell: str) -> str:
    """Takes out Jupyter's magics. One that runs a file is made to fail, as its work is missing."""
    cell = re.sub(r"(?m)^([ \t]*)%time +", r"\1", cell)
    cell = re.sub(_RUNS_A_FILE, r"\1raise NotImplementedError('\2 works only in Jupyter')", cell)
    return re.sub(_MAGIC, r"\1pass", cell)
