from noughts.core.files import write_text
from noughts.core.project import Project
from noughts.core.results import ROWS_FILE, Record, publishing
from noughts.formats import classic
from noughts.tictactoe.datasets import describe, label_positions, play_games
from noughts.tictactoe.policy import Policy
from noughts.tictactoe.rules import O, X
from noughts.tictactoe.settings import GamesDataset, LabelledDataset
from pipeline.tictactoe.shared import GAME, read_solution


def main(name: str) -> None:
    """Build one entry of `datasets`."""
    project = Project.find()
    settings = project.entry("datasets", name, GamesDataset, LabelledDataset)
    record = Record.of(project, "datasets", name, settings, kind="dataset", game=GAME)
    record.uses("source", project.root / settings.source)
    source = Policy.load(project.root / settings.source).probabilities
    solution = read_solution(project)
    with publishing(project, project.dataset(name), record, ("data/rows",)) as folder:
        if isinstance(settings, GamesDataset):
            rows = play_games(solution.tree, source, settings, project.seed)
            write_text(folder / "X_moves.csv", classic.moves(rows, X))
            write_text(folder / "O_moves.csv", classic.moves(rows, O))
        else:
            rows = label_positions(solution, source, settings)
            write_text(folder / "labelled.txt", classic.labelled(rows))
        rows.to_parquet(folder / ROWS_FILE)
        record.metrics = describe(solution, rows)
