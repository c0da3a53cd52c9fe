"""Upgrades a project's copy of Noughts as a git merge, which keeps what the user changed in it."""

import tempfile
from pathlib import Path

from noughts.scaffold.repository import FIRST_COMMIT, UPGRADE_COMMIT, Repository
from noughts.scaffold.sources import FOR_THE_LIBRARY, PACKAGE, copy_into, library_files
from noughts.support.errors import NoughtsError

_OURS = ("src/noughts", *FOR_THE_LIBRARY)


def upgrade_project(root: Path, *, overwrite: bool) -> bool:
    """Whether there was anything to do."""
    if PACKAGE.resolve().is_relative_to((root / "src").resolve()):
        raise NoughtsError("This is the project's own copy of Noughts. Run a newer, installed one.")
    git = Repository(root).git
    if git("rev-parse", "--show-prefix"):
        raise NoughtsError(
            f"{root} is not the top of its git repository, as `noughts init` makes it."
        )
    if git("status", "--porcelain", "--", *_OURS) or git("diff", "--cached", "--name-only"):
        raise NoughtsError("Commit your changes first, so that the upgrade can lose none of them.")
    subjects = (f"--grep=^{subject}$" for subject in (FIRST_COMMIT, UPGRADE_COMMIT))
    base = "HEAD" if overwrite else git("log", "-1", "--topo-order", "--format=%H", *subjects)
    if not base:
        raise NoughtsError(
            f"Without the commit '{FIRST_COMMIT}', edits can't be kept. Use --overwrite."
        )

    with tempfile.TemporaryDirectory() as spare:
        copy_into(Path(spare, "files"), library_files())
        aside = {"GIT_INDEX_FILE": f"{spare}/index", "GIT_WORK_TREE": f"{spare}/files"}
        git("read-tree", base, check=True, **aside)
        git("add", "--all", "--force", "--", *_OURS, check=True, **aside)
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
            f"Settle them by hand after `git merge {upgraded[:12]}`, or drop them with --overwrite."
        ) from None
    return True
