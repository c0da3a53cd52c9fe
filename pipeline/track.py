from noughts.core.project import Project
from noughts.tracking.sync import sync


def main() -> None:
    """Mirror every result into MLflow."""
    print(sync(Project.find()))
