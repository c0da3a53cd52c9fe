from noughts.core.files import write_text
from noughts.core.project import Project
from noughts.core.results import Record, publishing
from noughts.formats import classic
from noughts.tictactoe.enumeration import census, tables
from noughts.tictactoe.solver import solved_game
from pipeline.tictactoe.shared import GAME


def main() -> None:
    """List and solve every board."""
    project = Project.find()
    record = Record("positions", "enumeration", "enumerate", GAME, {"game": GAME})
    with publishing(project, project.dataset("positions"), record, ("boards/reachable",)) as folder:
        listed = tables(solved_game())
        for name, table in listed.items():
            table.to_parquet(folder / f"{name}.parquet")
        write_text(folder / "TTTValidGames.txt", classic.states())
        record.metrics = census(solved_game().tree, listed)
