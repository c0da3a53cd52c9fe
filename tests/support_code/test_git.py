import os

from noughts.support import git
from support import commit, run


def test_looking_for_edits_writes_nothing_to_the_repository(tmp_path):
    file, index = tmp_path / "params.yaml", tmp_path / ".git/index"
    file.write_text("seed: 1")
    run("git", "init", "--quiet", cwd=tmp_path)
    assert commit(tmp_path) == git.commit(tmp_path)
    before = index.read_bytes()
    os.utime(file, (1e9, 1e9))  # the index is now stale, which plain `git status` would mend
    assert not git.has_edits(tmp_path, file.name)
    file.write_text("seed: 22")
    assert git.has_edits(tmp_path, file.name)
    assert index.read_bytes() == before
