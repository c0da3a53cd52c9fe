"""Writes a figure as PDF, SVG or PNG. The same figure gives the same bytes."""

import hashlib
import io
from pathlib import Path

from matplotlib.figure import Figure

from noughts.experiment.project import Project
from noughts.support.errors import NoughtsError
from noughts.support.files import atomic, digest, write_text
from noughts.support.overwriting import require_replaceable
from noughts.support.text import for_a_terminal

_WITHOUT_A_DATE: dict[str, dict[str, None]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "png": {},
}


def format_of(path: Path) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in _WITHOUT_A_DATE:
        raise NoughtsError(f"{for_a_terminal(str(path))} must end in .pdf, .svg or .png.")
    return kind


def content_of(figure: Figure, kind: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=kind, metadata=_WITHOUT_A_DATE[kind])
    return content.getvalue()


def save(figure: Figure, path: Path, project: Project, *, force: bool) -> None:
    """Write the figure, unless that would replace a file that is not one of ours as we left it."""
    content = content_of(figure, format_of(path))
    # A picture has no place for a signature, so the project remembers the hash of each.
    written = project.scratch("figures")
    own_hash = hashlib.sha256(content).hexdigest()

    def is_ours(file: Path) -> bool:
        found = digest(file)
        return found == own_hash or (written / found).exists()

    require_replaceable(path, is_ours, force=force)
    write_text(written / own_hash, "")
    with atomic(path.resolve()) as draft:
        draft.write_bytes(content)
