from noughts.experiment.project import Project
from noughts.experiment.report.page import render
from noughts.experiment.results import Record, publishing
from noughts.runtime.files import digest, write_text


def main() -> None:
    """Write the report, and a copy of it as a result for MLflow to store."""
    project = Project.find()
    page = render(project)
    record = Record("report", "report", "report", "all", {})
    record.params["contents"] = digest(project.report("contents.json"))[:12]
    with publishing(project, project.report("report"), record) as folder:
        write_text(folder / "index.html", page)
    write_text(project.report("index.html"), page)
    print(f"Open {project.report('index.html')}")
