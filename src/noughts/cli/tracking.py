"""Commands for tracked results."""

from pathlib import Path
from typing import Annotated

import typer

from noughts.cli.options import Force, Json, Port, print_json

_SIDE = "An entry, a point of a grid as in sweep:alpha=0.1, a run's id, or ENTRY@EXPERIMENT."


def track() -> None:
    """Add an MLflow run for each result that has none yet, and restore lost files."""
    from noughts.experiment.project import Project
    from noughts.tracking.sync import sync

    print(sync(Project.find()))


def ui(port: Port = 5000) -> None:
    """Serve the MLflow UI on this machine, to compare runs."""
    from noughts.experiment.project import Project
    from noughts.web.mlflow_ui import serve

    serve(Project.find(), port)


def compare(
    a: Annotated[str, typer.Argument(metavar="A", help=_SIDE, show_default=False)],
    b: Annotated[
        str | None,
        typer.Argument(
            metavar="[B]",
            help="Another. Without it, each point of A's grid is set against a baseline.",
            show_default=False,
        ),
    ] = None,
    metric: Annotated[
        list[str] | None, typer.Option(help="Compare this, not the headline metrics. Repeatable.")
    ] = None,
    at: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="STEP", help="Compare them as they were after this many steps."
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(
            help="For a grid: a point, as in alpha=0.1, or another entry. "
            "The default is the point that plays."
        ),
    ] = None,
    json: Json = False,
) -> None:
    """Say whether two entries, two past runs or the points of a grid differ by more than noise."""
    from noughts.experiment.project import Project
    from noughts.support.errors import NoughtsError
    from noughts.tracking import compare, wording
    from noughts.tracking.finding import find_baseline, find_group, find_groups

    if b is not None and baseline is not None:
        raise NoughtsError("--baseline is for one grid. Leave out either it or B.")
    project = Project.find()
    if b is None:
        points = find_groups(a, project)
        chosen = None if baseline is None else find_baseline(baseline, points, project)
        grid = compare.compare_grid(points, chosen, metric or [], at)
        answer, text = grid.as_dict(), wording.of_grid(grid)
    else:
        pair = compare.compare(find_group(a, project), find_group(b, project), metric or [], at)
        answer, text = pair.as_dict(), wording.of_pair(pair)
    if json:
        print_json(answer)
    else:
        print(text)


def plot(
    entries: Annotated[
        list[str],
        typer.Argument(
            metavar="ENTRY...", help=f"{_SIDE} A grid gives each of its points.", show_default=False
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="A .pdf, .svg or .png file.", show_default=False)
    ],
    metric: Annotated[
        list[str] | None,
        typer.Option(
            help="Draw this, such as unbeatable or steps_to_unbeatable, and not the agent's "
            "strength. Repeatable: each gets a panel."
        ),
    ] = None,
    final: Annotated[
        bool, typer.Option("--final", help="Draw the final figures, and not their curves.")
    ] = False,
    log_steps: Annotated[
        bool | None,
        typer.Option(
            "--log-steps/--linear-steps",
            help="The scale of the steps. By default it is logarithmic if a curve rises early.",
            show_default=False,
        ),
    ] = None,
    width: Annotated[
        float | None,
        typer.Option(
            min=2, max=20, metavar="INCHES", help="The width at which it will be printed."
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Draw learning curves with their 95% bands, as a figure to print."""
    from noughts.experiment.project import Project
    from noughts.report import figure_files, figures
    from noughts.tracking.finding import find_groups

    figure_files.format_of(out)
    project = Project.find()
    # A point may be named both alone and with its grid.
    by_name = {group.name: group for entry in entries for group in find_groups(entry, project)}
    groups = list(by_name.values())
    figure = figures.draw(groups, metric or [], final=final, log_steps=log_steps, width=width)
    figure_files.save(figure, out, project, force=force)
    print(f"Wrote {out}")
