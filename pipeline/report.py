from noughts.core.files import digest, write_text
from noughts.core.project import Project
from noughts.core.results import Record, publishing
from noughts.report.page import render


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
