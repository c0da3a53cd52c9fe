"""Lists and solves every tic-tac-toe board."""

from noughts.datasets import classic_files
from noughts.datasets.enumeration import census, tables
from noughts.experiment.project import Project
from noughts.experiment.results import Record, publishing
from noughts.support.files import write_text


def list_positions(project: Project) -> None:
    listed = tables()
    record = Record("positions", "enumeration", "enumerate", "tictactoe", {"game": "tictactoe"})
    with publishing(project, project.dataset("positions"), record, ("boards/reachable",)) as folder:
        for name, table in listed.items():
            table.to_parquet(folder / f"{name}.parquet")
        write_text(folder / "TTTValidGames.txt", classic_files.states())
        record.metrics = census(listed)
