"""Commands for MLflow."""

from typing import Annotated

import typer


def track() -> None:
    """Add an MLflow run for each result that has none yet."""
    from noughts.core.project import Project
    from noughts.tracking.sync import sync

    print(sync(Project.find()))


def ui(port: Annotated[int, typer.Option(min=1, max=65535, help="The port.")] = 5000) -> None:
    """Serve the MLflow UI on this machine, to compare runs."""
    from noughts.core.project import Project
    from noughts.tracking.ui import serve

    serve(Project.find(), port)
