"""Finds the browsers that the pages are tested in. Run as a script, it installs any that it lacks.

A browser counts only if it starts: Ubuntu's are snaps that Playwright may be unable to drive, and
Playwright's own need libraries that a bare Linux lacks.
"""

import os
import platform
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress

from playwright.sync_api import Error, sync_playwright

# The programs' names on the PATH, and then their usual places on macOS and Windows.
PLACES = {
    "chromium": [
        "chromium",
        "chromium-browser",
        "google-chrome",
        "microsoft-edge",
        "/Applications/Chromium.app/Contents/MacOS/Chromium",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
        r"%ProgramFiles(x86)%\Microsoft\Edge\Application\msedge.exe",
    ],
    "firefox": [
        "firefox-esr",
        "firefox",
        "/Applications/Firefox.app/Contents/MacOS/firefox",
        r"%ProgramFiles%\Mozilla Firefox\firefox.exe",
    ],
}
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
MILLISECONDS_TO_START = 60_000


class NoBrowserError(Exception):
    """No copy of a browser starts."""


def launch(playwright, name):
    """Starts an installed browser if one works, and otherwise Playwright's own."""
    found = (shutil.which(os.path.expandvars(place)) for place in PLACES[name])
    failures = []
    for path in [*filter(None, found), None]:
        options = {"executable_path": path, "timeout": MILLISECONDS_TO_START}
        if name == "chromium":
            options["args"] = OFFLINE
        elif path:
            # Playwright drives an ordinary Firefox through WebDriver BiDi.
            options["channel"] = "moz-firefox"
        try:
            return getattr(playwright, name).launch(**options)
        except Error as error:
            reason = error.message.splitlines()[0]
            failures.append(f"{path or 'The download'}: {reason}")
    advice = f"No {name} starts here. `python make.py test` installs one."
    raise NoBrowserError("\n".join([advice, *failures]))


def starts(name):
    with sync_playwright() as playwright:
        try:
            launch(playwright, name).close()
        except NoBrowserError:
            return False
    return True


def ways_to_install(name):
    """Lists the ways to get a browser, the best first. Each is a list of commands."""
    playwright = [sys.executable, "-m", "playwright"]
    download = [[*playwright, "install", name]]
    if sys.platform != "linux":
        return [download]
    # This one adds the libraries that the download needs, and calls sudo by itself.
    with_libraries = [[*playwright, "install", "--with-deps", name]]
    packages = package_commands(name)
    if os.geteuid() == 0:
        # Root is usual in a container, where the download alone would lack its libraries.
        ways = [packages, download, with_libraries]
    else:
        ways = [download, [["sudo", *command] for command in packages], with_libraries]
    return [way for way in ways if way]


def package_commands(name):
    """Lists the commands that install the Linux distribution's own package, if it has one."""
    distributions = []
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        distributions = [release["ID"], *release.get("ID_LIKE", "").split()]
    if "ubuntu" in distributions:
        return []
    if "debian" in distributions:
        package = "firefox-esr" if name == "firefox" else name
        install = ["apt-get", "install", "--quiet", "--yes", "--no-install-recommends", package]
        return [["apt-get", "update", "--quiet"], install]
    if "fedora" in distributions:
        return [["dnf", "install", "--assumeyes", name]]
    if "arch" in distributions:
        return [["pacman", "--sync", "--needed", "--noconfirm", name]]
    return []


def provide(name):
    """Installs a browser unless one starts already. Returns whether one starts in the end."""
    if starts(name):
        return True
    for commands in ways_to_install(name):
        for command in commands:
            print(f"The tests need {name}. Running: {shlex.join(command)}", file=sys.stderr)
            try:
                # Its status is not used, since only starting the browser shows that it worked.
                subprocess.run(command, stdout=sys.stderr, check=False)
            except OSError as error:
                print(f"{command[0]}: {error.strerror}.", file=sys.stderr)
        if starts(name):
            return True
    return False


def main():
    for name in PLACES:
        if not provide(name):
            print(
                f"The tests need {name}, and it could not be installed: see above. "
                "Install it yourself, and run this command again.",
                file=sys.stderr,
            )
            sys.exit(2)


if __name__ == "__main__":
    main()
