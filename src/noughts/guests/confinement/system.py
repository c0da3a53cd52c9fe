"""Has the operating system confine this process and all that it starts, for good.

It may then read Python and its libraries, read and write one folder, and use no network.
"""

import functools
import os
import site
import sys
import sysconfig
from pathlib import Path

from noughts.support.errors import NoughtsError
from noughts.support.versions import PACKAGE

if sys.platform == "darwin":
    from noughts.guests.confinement import macos as mechanism
else:
    from noughts.guests.confinement import linux as mechanism


@functools.cache
def why_unavailable() -> str | None:
    """None if code can be confined here."""
    if sys.platform not in ("linux", "darwin"):
        return "this system has no mechanism for it"
    return mechanism.why_unavailable()


def confine(home: str, max_memory: int, max_file: int) -> None:
    """Call it while the process has only one thread."""
    if sys.platform == "win32":
        raise NoughtsError(str(why_unavailable()))
    import resource

    limits = {resource.RLIMIT_FSIZE: max_file, resource.RLIMIT_CORE: 0}
    if sys.platform == "linux":
        limits[resource.RLIMIT_DATA] = max_memory
    for kind, limit in limits.items():
        hard = resource.getrlimit(kind)[1]
        limit = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
        resource.setrlimit(kind, (limit, limit))
    mechanism.confine(Path(home), _python_folders())
    # A mechanism that let this through would be worse than none, since the user relies on it.
    try:
        next(Path(home).parent.iterdir())
    except PermissionError:
        return
    raise NoughtsError("the system did not confine it. To run it all the same, add --trust")


def _python_folders() -> list[Path]:
    """Not the whole of an environment's folder, which may be one that the user works in."""
    folders = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    folders += site.getsitepackages()
    if site.ENABLE_USER_SITE:
        folders.append(site.getusersitepackages())
    for prefix in (sys.prefix, sys.base_prefix):
        folders += [f"{prefix}/{name}" for name in ("lib", "lib64", "pyvenv.cfg")]
    folders += [sys.executable, str(PACKAGE)]
    return [Path(folder).resolve() for folder in folders if os.path.exists(folder)]  # noqa: PTH110
