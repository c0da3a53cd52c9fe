"""DVC can't take a list of dependencies from params, so this stage writes their hashes."""

from noughts.experiment.outputs import protect_users_files
from noughts.experiment.own_files import OwnFiles
from noughts.experiment.project import Project
from noughts.support.files import atomic, write_json


def hash_own_files(project: Project) -> None:
    # A folder with an entry's name may have appeared since the params were last checked.
    protect_users_files(project)
    with atomic(project.own_files) as folder:
        folder.mkdir()
        for section in project.sections:
            for name in project.names(section):
                write_json(folder / f"{name}.json", OwnFiles(project, section, name).hashes())
