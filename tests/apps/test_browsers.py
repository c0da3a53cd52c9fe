"""How the test command gets the browsers that it lacks."""

import subprocess
import sys

import pytest

import browsers

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="stands in for kinds of Linux")

DEBIAN = {"ID": "debian"}
MINT = {"ID": "linuxmint", "ID_LIKE": "ubuntu debian"}
DOWNLOAD = "playwright install firefox"
LIBRARIES = "playwright install --with-deps firefox"
UPDATE = "apt-get update --quiet"
PACKAGE = "apt-get install --quiet --yes --no-install-recommends firefox-esr"


@pytest.fixture
def machine(monkeypatch):
    """Makes a machine that has Chromium, and on which only the command `cure` gives a Firefox."""

    def machine(release, user, cure):
        ran = []

        def run(command, **_):
            ran.append(" ".join(command).removeprefix(f"{sys.executable} -m "))

        monkeypatch.setattr(subprocess, "run", run)
        monkeypatch.setattr("platform.freedesktop_os_release", lambda: release)
        monkeypatch.setattr("os.geteuid", lambda: user)
        monkeypatch.setattr(browsers, "starts", lambda name: name == "chromium" or cure in ran)
        return ran

    return machine


@pytest.mark.parametrize(
    ("release", "user", "expected"),
    [
        (DEBIAN, 1000, [DOWNLOAD]),
        (DEBIAN, 1000, [DOWNLOAD, f"sudo {UPDATE}", f"sudo {PACKAGE}"]),
        (DEBIAN, 0, [UPDATE, PACKAGE]),
        (MINT, 0, [DOWNLOAD, LIBRARIES]),
    ],
)
def test_it_tries_each_way_until_the_browser_starts(machine, release, user, expected):
    ran = machine(release, user, cure=expected[-1])
    browsers.main()
    assert ran == expected


def test_it_stops_the_test_command_if_no_way_works(machine, capsys):
    machine(DEBIAN, 0, cure=None)
    with pytest.raises(SystemExit, match="2"):
        browsers.main()
    assert "need firefox, and it could not be installed" in capsys.readouterr().err
