"""The stage that writes the report."""

from noughts.experiment.project import Project
from noughts.experiment.results import Record, publishing
from noughts.report.page import render
from noughts.support.files import digest, write_text


def write_report(project: Project) -> None:
    """Write reports/index.html, and a copy of it as a result, for MLflow to store."""
    page = render(project)
    contents = digest(project.report("contents.json"))[:12]
    record = Record(
        "report", kind="report", family="report", game="all", params={"contents": contents}
    )
    with publishing(project, project.report("report"), record) as folder:
        write_text(folder / "index.html", page)
    write_text(project.report("index.html"), page)
    print(f"Open {project.report('index.html')}")
