"""Where the package keeps the champion, which can be asked without loading numba."""

from pathlib import Path


def champion_folder(game: str) -> Path:
    return Path(__file__).parent.parent / "weights" / game
