from noughts.experiment.project import Project
from noughts.experiment.tracking.sync import sync


def main() -> None:
    """Mirror every result into MLflow."""
    print(sync(Project.find()))
