import shutil
from pathlib import Path

from noughts.core.files import write_text
from noughts.core.progress import notice
from noughts.core.project import Project
from noughts.core.results import ROWS_FILE, Record, publishing
from noughts.formats import classic
from noughts.formats.data.findings import refuse_problems
from noughts.formats.data.read import read_data
from noughts.formats.data.settings import FileDataset
from noughts.formats.data.text import visible_files
from noughts.tictactoe.datasets import describe, label_positions, play_games
from noughts.tictactoe.policy import Policy
from noughts.tictactoe.rules import O, X
from noughts.tictactoe.settings import GamesDataset, LabelledDataset
from pipeline.tictactoe.shared import GAME, read_solution


def main(name: str) -> None:
    """Build one entry of `datasets`."""
    project = Project.find()
    settings = project.entry("datasets", name, GamesDataset, LabelledDataset, FileDataset)
    record = Record.of(project, "datasets", name, settings, kind="dataset", game=GAME)
    with publishing(project, project.dataset(name), record, ("data/rows",)) as folder:
        if isinstance(settings, FileDataset):
            _import(project.root / settings.source, settings, folder, record)
        else:
            assert isinstance(settings, GamesDataset | LabelledDataset)
            _generate(project, settings, folder, record)


def _generate(
    project: Project, settings: GamesDataset | LabelledDataset, folder: Path, record: Record
) -> None:
    record.uses("source", project.root / settings.source)
    source = Policy.load(project.root / settings.source).probabilities
    solution = read_solution(project)
    if isinstance(settings, GamesDataset):
        rows = play_games(solution.tree, source, settings, project.seed)
        write_text(folder / "X_moves.csv", classic.moves(rows, X))
        write_text(folder / "O_moves.csv", classic.moves(rows, O))
    else:
        rows = label_positions(solution, source, settings)
        write_text(folder / "labelled.txt", classic.labelled(rows))
    rows.to_parquet(folder / ROWS_FILE)
    record.metrics = describe(solution, rows)


def _import(source: Path, settings: FileDataset, folder: Path, record: Record) -> None:
    contents, findings = read_data(source, settings.format, settings.game)
    if not settings.skip_bad:
        refuse_problems(findings, "Mend them, or leave them out with `skip_bad: true`.")
    for one in findings:
        for sentence in one.sentences():
            notice(sentence)
    in_full = [sentence for one in findings for sentence in one.sentences(most=None)]
    write_text(folder / "findings.txt", "".join(f"{sentence}\n" for sentence in in_full))
    contents.dataset().to_parquet(folder / ROWS_FILE)
    # As an output, each version of the original is in DVC's cache and on its remote.
    for file in visible_files(source) if source.is_dir() else [source]:
        copy = folder / "original" / file.relative_to(source.parent)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    record.game, record.params["format"] = contents.game, contents.format
    record.metrics = {f"data/{key}": value for key, value in contents.figures().items()}
    record.metrics["data/left_out"] = sum(one.problem_count for one in findings)
