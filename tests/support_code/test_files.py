import os
import subprocess
import sys

import pytest

from noughts.support.files import atomic, write_text
from support import posix_only


def interrupted_write(path):
    with atomic(path) as spare:
        spare.write_text("half")
        raise KeyboardInterrupt


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    write_text(tmp_path / "file", "old")
    with pytest.raises(KeyboardInterrupt):
        interrupted_write(tmp_path / "file")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


KILLED = """import os, pathlib
from noughts.support.files import atomic
with atomic(pathlib.Path("games.txt")) as spare:
    spare.write_text("half")
    os._exit(1)
"""


def test_what_a_killed_writer_left_goes_with_the_next_write(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED], cwd=tmp_path)
    assert [path.suffix for path in tmp_path.iterdir()] == [".partial"]
    write_text(tmp_path / "other.txt", "text")
    assert [path.name for path in tmp_path.iterdir()] == ["other.txt"]


@posix_only
def test_a_link_is_written_through_and_a_pipe_is_not_replaced(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "target")
    write_text(tmp_path / "link", "text")
    assert (tmp_path / "target").read_text() == "text"
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_text(tmp_path / "pipe", "text")
    assert os.read(reader, 9) == b"text"
    os.close(reader)
