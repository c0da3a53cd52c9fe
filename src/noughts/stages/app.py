"""The list of stages. Each imports its code only when it runs, since some of that takes seconds."""

import atexit
import gc
from pathlib import Path

import typer

from noughts.experiment.pin import require_pinned_library
from noughts.experiment.project import Project
from noughts.experiment.sections import SECTIONS
from noughts.stages.guards import only_what_it_declares
from noughts.support.command import new_app, run
from noughts.support.progress import Heartbeat, working_on

app = new_app()


@app.callback()
def _before_any_stage(command: typer.Context) -> None:
    """Run one stage of the pipeline."""
    require_pinned_library(Project.find().root)
    command.with_resource(working_on(str(command.invoked_subcommand)))


@app.command()
def check(benchmark: bool = False) -> None:
    """Check all of params.yaml, before DVC deletes any result to make it again."""
    from noughts.stages.check import check_params

    check_params(Project.find(benchmark))


@app.command("own_files")
def own_files(benchmark: bool = False) -> None:
    """Write the hashes of the user's own files that each entry declares."""
    from noughts.stages.own_files import hash_own_files

    hash_own_files(Project.find(benchmark))


@app.command("enumerate")
def enumerate_positions() -> None:
    """List and solve every tic-tac-toe board."""
    from noughts.stages.enumerate import list_positions

    list_positions(Project.find())


@app.command()
def builtin() -> None:
    """Write out and grade the tic-tac-toe agents that need no training."""
    from noughts.stages.builtin import write_builtins

    write_builtins(Project.find())


def entry(command: typer.Context, name: str, benchmark: bool = False) -> None:
    """Build one entry of this map of params.yaml."""
    project = Project.find(benchmark)
    # This one function is registered under the name of each map.
    section = str(command.info_name)
    with only_what_it_declares(project, section, name), working_on(name), Heartbeat(name):
        _build(project, section, name)


def _build(project: Project, section: str, name: str) -> None:
    match SECTIONS[section].makes:
        case "dataset":
            from noughts.stages.dataset import build_dataset

            build_dataset(project, section, name)
        case "tournament":
            from noughts.stages.tournament import hold_tournament

            hold_tournament(project, name)
        case _:
            from noughts.stages.train import train_entry

            train_entry(project, section, name)


for _section in SECTIONS:
    app.command(_section)(entry)


@app.command()
def lineups(benchmark: bool = False) -> None:
    """List each tournament's players with their hashes, since a list can't be a DVC dependency."""
    from noughts.stages.lineups import write_lineups

    write_lineups(Project.find(benchmark))


@app.command()
def contents() -> None:
    """List the results and the benchmarks that the report is made from."""
    from noughts.report.contents import list_contents

    list_contents(Project.find())


@app.command()
def report() -> None:
    """Write the report."""
    from noughts.report.stage import write_report

    write_report(Project.find())


@app.command()
def track() -> None:
    """Mirror every result into MLflow."""
    from noughts.tracking.sync import sync

    print(sync(Project.find()))


@app.command()
def speed() -> None:
    """Time the kernels, the environments and the deep learners beside their peers."""
    from noughts.bench.stage import measure_speeds

    measure_speeds(Project.find(benchmarks=True))


@app.command()
def defence(o: str, x: str, games: int, folder: Path) -> None:
    """Count how often one built submission loses to another as O, from the empty board."""
    from noughts.bench.defence import measure_defence

    measure_defence(o, x, games, folder)


@app.command()
def champion() -> None:
    """Put each rule set's last result into the package, with a record of its making."""
    from noughts.bench.ship_champion import ship_champion

    ship_champion(Project.find(benchmarks=True))


@app.command()
def openings() -> None:
    """Put a set of balanced openings for each rule set into the package."""
    from noughts.bench.openings import write_balanced_openings

    write_balanced_openings()


@app.command()
def held_out_openings(game: str, file: Path) -> None:
    """Write balanced openings that are none of those in the package, nor images of them."""
    from noughts.bench.openings import write_held_out_openings
    from noughts.games.catalog import get_game

    write_held_out_openings(get_game(game), file)


def main() -> None:
    # Importing makes millions of objects and no garbage, yet each collection would visit them all.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    run(app, "python -m pipeline")
