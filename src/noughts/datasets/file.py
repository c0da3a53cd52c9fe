"""A dataset from a user's file."""

import shutil
from pathlib import Path
from typing import Annotated, Any, Literal

from noughts.datasets.dataset import Dataset
from noughts.datasets.readers.findings import Findings
from noughts.datasets.readers.options import ReadOptions
from noughts.datasets.readers.read import read_data
from noughts.datasets.readers.text import visible_files
from noughts.games.record import ROWS_FILE
from noughts.support.files import writing
from noughts.support.metrics import Metrics
from noughts.support.progress import notice
from noughts.support.settings import Input


class FileDataset(ReadOptions, Dataset):
    """Your own data, of either game."""

    kind: Literal["file"]
    source: Annotated[str, Input(("file",))]
    """A file, or a folder of files in one format, such as `imports/games.txt`."""

    def build(self, source: Path, seed: int, folder: Path) -> tuple[Metrics, dict[str, Any]]:
        contents, findings = read_data(source, self)
        _report(findings, folder / "findings.txt")
        contents.dataset().to_parquet(folder / ROWS_FILE)
        # As an output, each version of the original is in DVC's cache and on its remote.
        _copy(source, folder / "original")
        metrics: Metrics = {f"data/{key}": value for key, value in contents.figures().items()}
        metrics["data/left_out"] = sum(one.problem_count for one in findings)
        return metrics, {"game": contents.game, "format": contents.format}


def _report(findings: list[Findings], file: Path) -> None:
    """Show the findings in brief, and write them to the file with every line's number."""
    with writing(file) as text:
        for of_one_file in findings:
            for sentence in of_one_file.sentences():
                notice(sentence)
            for sentence in of_one_file.sentences(most=None):
                text.write(f"{sentence}\n")


def _copy(source: Path, folder: Path) -> None:
    """Copy a file, or a folder without its hidden files, into the folder."""
    files = visible_files(source) if source.is_dir() else [source]
    for file in files:
        copy = folder / file.relative_to(source.parent)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
