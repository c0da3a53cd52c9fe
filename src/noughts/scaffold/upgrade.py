"""Moves a project to the installed Noughts. It is a git merge, which keeps the user's edits."""

import re
import tempfile
from pathlib import Path

from noughts.experiment.pin import PIN_FILE, pinned_version
from noughts.scaffold.old_params import migrate_params
from noughts.scaffold.old_projects import OLD_FOLDERS, added_files, convert
from noughts.scaffold.repository import FIRST_COMMIT, UPGRADE_COMMIT, Repository
from noughts.scaffold.sources import FOR_THE_LIBRARY, library_files, write_into
from noughts.support.choices import PARAMS
from noughts.support.errors import NoughtsError
from noughts.support.versions import RELEASE

_OURS = (*OLD_FOLDERS, *FOR_THE_LIBRARY, PIN_FILE)


def upgrade_project(root: Path, *, overwrite: bool) -> list[str]:
    """Upgrades a project, and returns a sentence for each thing that was done."""
    is_a_checkout = (root / "make.py").is_file() and (root / "src/noughts").is_dir()
    if is_a_checkout or not (root / "dvc.yaml").is_file():
        # Git brings a checkout's code up to date, so only the params are left to do.
        return migrate_params(root)
    pinned = pinned_version(root)
    if pinned and _release_of(pinned) > _release_of(RELEASE):
        raise NoughtsError(
            f"This project is built with Noughts {pinned}, which is newer than the installed "
            f"{RELEASE}. Install that one."
        )
    repository = Repository(root)
    git = repository.git
    if git("rev-parse", "--show-prefix"):
        raise NoughtsError(
            f"{root} is not the top of its git repository, as `noughts init` makes it."
        )
    watched = _OURS if pinned else (*_OURS, PARAMS)
    if git("status", "--porcelain", "--", *watched) or git("diff", "--cached", "--name-only"):
        raise NoughtsError("Commit your changes first, so that the upgrade can lose none of them.")
    subjects = (f"--grep=^{subject}$" for subject in (FIRST_COMMIT, UPGRADE_COMMIT))
    pristine = git("log", "-1", "--topo-order", "--format=%H", *subjects)
    if not pristine and not overwrite:
        raise NoughtsError(
            f"Without the commit '{FIRST_COMMIT}', edits can't be kept. Use --overwrite."
        )

    added = {} if pinned else added_files(repository, pristine)
    base = "HEAD" if overwrite else pristine
    if not _merge_our_files(repository, base, keep_old_folders=bool(pinned)):
        return []
    done = [f"Upgraded to Noughts {pinned_version(root)}, in a commit."]
    if not pinned:
        done += convert(repository, added)
    return done


def _merge_our_files(repository: Repository, base: str, *, keep_old_folders: bool) -> bool:
    """Commits the library's files on top of `base`, merges that, and says if anything changed.

    With `keep_old_folders`, the folders of the old layout are the user's own, and stay.
    """
    git = repository.git
    files = library_files()
    # The commit is built in a spare index and work tree, so that the user's are left alone.
    with tempfile.TemporaryDirectory() as spare:
        write_into(Path(spare, "files"), files)
        aside = {"GIT_INDEX_FILE": f"{spare}/index", "GIT_WORK_TREE": f"{spare}/files"}
        git("read-tree", base, check=True, **aside)
        if not keep_old_folders:
            removal = "rm", "-r", "--cached", "--force", "--quiet", "--ignore-unmatch"
            git(*removal, "--", *OLD_FOLDERS, check=True, **aside)
        git("add", "--force", "--", *files, check=True, **aside)
        tree = git("write-tree", check=True, **aside)
    if tree == git("rev-parse", f"{base}^{{tree}}"):
        return False
    upgraded = git("commit-tree", tree, "-p", base, "-m", UPGRADE_COMMIT)
    try:
        git("merge", "--ff", "--message", "Merge the upgrade of Noughts", upgraded)
    except NoughtsError:
        clashes = git("diff", "--name-only", "--diff-filter=U").splitlines()
        git("merge", "--abort", check=False)
        if not clashes:
            raise
        raise NoughtsError(
            f"The upgrade clashes with your edits to {', '.join(clashes)}. Nothing was changed. "
            "Undo them, or drop them with --overwrite. They stay in git's history."
        ) from None
    return True


def _release_of(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version.partition("+")[0])]
