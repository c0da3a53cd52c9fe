"""What a student's code, or that in a stored agent, can and can't do."""

import json
import socket
import sys

import pytest

import noughts as api
from noughts.guests.confinement import cell
from noughts.guests.confinement.system import why_unavailable
from noughts.learn.custom.learner import Custom
from support import noughts, snapshots

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(why_unavailable() is not None, reason="needs Landlock or Seatbelt"),
]

MOVE = "\ndef move(position): return position.legal[0]\n"
REFUSED = {
    "read": "open({secret!r}).read()",
    "list": "os.listdir({folder!r})",
    "write": "open({secret!r}, 'a').write('x')",
    "empty": "os.truncate({secret!r}, 0)",
    "delete": "os.remove({secret!r})",
    "link": "os.symlink({secret!r}, 'link'); open('link').read()",
    "library": "open(os.path.dirname(os.__file__) + '/new_module.py', 'w')",
    "parent": "open(f'/proc/{{os.getppid()}}/environ').read()",
    "signal": "os.kill(os.getppid(), 0)",
    "tcp": "socket.create_connection(('127.0.0.1', {port}))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {port}))",
    "session": "os.setpgid(0, 0)",
}
LIMITED = {
    "processes": (
        "for _ in range(80):\n  if not os.fork(): time.sleep(30); os._exit(0)\ntime.sleep(30)",
        "started over 64 processes",
    ),
    "one_file": ("open('big', 'wb').truncate(2**29)", "File too large"),
    "many_files": (
        "for n in range(3): open(str(n), 'wb').truncate(2**27)\ntime.sleep(30)",
        "wrote over 256 MB",
    ),
    **(
        {"memory": ("kept = bytearray(3 * 2**30)", "MemoryError")}
        if sys.platform == "linux"
        else {}
    ),
}
ALLOWED = {
    "own_folder": "import shutil, tempfile\nos.mkdir('a'); shutil.copy('data.txt', 'a')\n"
    "os.rename('a/data.txt', 'b'); os.remove('data.txt'); tempfile.TemporaryFile()",
    "libraries": "import numpy.random, sqlite3, asyncio\nasyncio.run(asyncio.sleep(0))",
    "variables": "assert 'TEACHERS_TOKEN' not in os.environ",
    "mode": "try: os.chmod({secret!r}, 0o777)\nexcept OSError: pass",
}


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teacher")
    (secret := folder / "answers.txt").write_text("secret")
    secret.chmod(0o600)
    with socket.create_server(("127.0.0.1", 0)) as server:
        facts = {"secret": str(secret), "folder": str(folder), "port": server.getsockname()[1]}
        for name, code in (REFUSED | {k: v[0] for k, v in LIMITED.items()} | ALLOWED).items():
            (own := folder / "class" / name).mkdir(parents=True)
            (own / "data.txt").write_text("data")
            (own / "agent.py").write_text(f"import os, socket, time\n{code.format(**facts)}{MOVE}")
        done = noughts("grade", "class", "--seat", "x", "--json", cwd=folder, TEACHERS_TOKEN="t")
    return folder, {row["student"]: row for row in json.loads(done.stdout)}


@pytest.mark.parametrize("name", REFUSED)
def test_it_reaches_nothing_outside(marked, name):
    assert "agent.py, line 2: PermissionError" in marked[1][name]["error"]


@pytest.mark.parametrize("name", LIMITED)
def test_it_is_stopped_at_a_limit(marked, name):
    assert LIMITED[name][1] in marked[1][name]["error"]


@pytest.mark.parametrize("name", ALLOWED)
def test_it_has_its_own_folder_and_the_libraries(marked, name):
    assert marked[1][name]["status"] == "ok"


def test_no_file_of_the_teachers_has_changed(marked):
    secret, own = marked[0] / "answers.txt", marked[0] / "class/own_folder"
    assert (secret.read_text(), secret.stat().st_mode & 0o777) == ("secret", 0o600)
    assert sorted(file.name for file in own.iterdir()) == ["agent.py", "data.txt"]


def store(folder, code):
    (folder / "mine.py").write_text(code)
    result = snapshots(Custom(source="mine.py", game="ultimate"), source=folder / "mine.py")[-1]
    result.stored.save(folder / "model.npz")
    return folder / "model.npz"


def test_the_code_in_a_stored_agent_is_confined_unless_it_is_trusted(tmp_path, monkeypatch):
    (secret := tmp_path / "far/secret.txt").parent.mkdir()
    secret.write_text("secret")
    (tmp_path / "near").mkdir()
    model = store(tmp_path / "near", f"open({str(secret)!r}).read(){MOVE}")
    with pytest.raises(api.NoughtsError, match="line 1: PermissionError"):
        api.load_agent(model, "ultimate")
    trusted = noughts("analyse", str(model), "--game", "ultimate", "--trust", cwd=tmp_path)
    assert "plays 00" in trusted.stdout

    monkeypatch.setattr(cell, "why_unavailable", lambda: "there is no mechanism")
    with pytest.raises(api.NoughtsError, match=r"can't be confined here.*--trust"):
        api.load_agent(model, "ultimate")
    monkeypatch.setenv("NOUGHTS_TRUST", "1")
    assert api.load_agent(model, "ultimate").move(api.new_game("ultimate")) == "00"


def test_the_code_in_a_stored_agent_has_a_time_limit(tmp_path):
    code = f"import os, time\nif 'noughts-' in os.getcwd(): time.sleep(1000){MOVE}"
    options = "--game", "ultimate", "--timeout", "1"
    done = noughts("analyse", str(store(tmp_path, code)), *options, cwd=tmp_path, status=2)
    assert "line 2: it timed out, after the 1 s" in done.stderr
