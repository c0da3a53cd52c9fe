"""Confinement on Linux: Landlock for files and signals, and seccomp for the rest."""

import ctypes
import errno
import os
from pathlib import Path

# Before this version, which came with Linux 6.2, any file could still be emptied.
OLDEST_LANDLOCK = 3
LANDLOCK_WITH_SIGNALS = 6

_SYSTEM = (
    *("/usr/lib", "/usr/lib64", "/usr/local/lib", "/lib", "/lib64", "/usr/bin", "/bin"),
    *(
        "/usr/share/zoneinfo",
        "/usr/share/fonts",
        "/usr/share/tcltk",
        "/etc/ld.so.cache",
        "/etc/localtime",
    ),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/self", "/sys/devices/system/cpu"),
    *("/dev/urandom", "/dev/random", "/dev/zero"),
)
_REFUSED = (
    # Landlock governs TCP alone, and not UDP or a local service's socket.
    *("socket", "connect", "io_uring_setup"),
    # All its processes must stay in one group, which is counted and killed as one.
    *("setsid", "setpgid", "unshare"),
    # What these make would outlive it, or belongs to the user.
    *("shmget", "msgget", "semget", "mq_open", "add_key", "request_key", "keyctl"),
)
_SIGNALS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "pidfd_send_signal")
# Landlock lets a process change the mode, the owner and the times of any file. These calls now
# succeed and do nothing, so that `shutil.copy` still works.
_IGNORED = (
    *("chmod", "fchmod", "fchmodat", "chown", "fchown", "lchown", "fchownat"),
    *("utime", "utimes", "futimesat", "utimensat"),
    *("setxattr", "lsetxattr", "fsetxattr", "removexattr", "lremovexattr", "fremovexattr"),
)
# fchmodat2, setxattrat, removexattrat and file_setattr, whose names an older libseccomp lacks.
_NEWER_IGNORED = (452, 463, 466, 469)
_CAPABILITY_VERSION_3 = 0x20080522


def why_unavailable() -> str | None:
    try:
        import py_landlock
        import pyseccomp  # noqa: F401
    except (ImportError, OSError, RuntimeError) as error:
        return f"it takes py-landlock, pyseccomp and the system's libseccomp ({error})"
    try:
        if py_landlock.get_abi_version() >= OLDEST_LANDLOCK:
            return None
    except (py_landlock.LandlockError, OSError):
        pass
    return "it takes Linux 6.2 or later, with Landlock switched on"


def confine(home: Path, readable: list[Path]) -> None:
    import pyseccomp
    from py_landlock import AccessFs, Landlock

    rules = Landlock(strict=False)
    for path in (*readable, *filter(Path.exists, map(Path, _SYSTEM))):
        access = AccessFs.READ_FILE | AccessFs.EXECUTE
        if path.is_dir():
            access |= AccessFs.READ_DIR
        rules.add_path_rule(path, access=access)
    rules.add_path_rule(os.devnull, access=AccessFs.READ_FILE | AccessFs.WRITE_FILE)
    rules.allow_read_write(home).add_path_rule(home, access=AccessFs.EXECUTE | AccessFs.REFER)

    calls = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    refused = _REFUSED if rules.abi_version >= LANDLOCK_WITH_SIGNALS else _REFUSED + _SIGNALS
    for name in refused:
        calls.add_rule(pyseccomp.ERRNO(errno.EPERM), name)
    for call in (*_IGNORED, *_NEWER_IGNORED):
        calls.add_rule(pyseccomp.ERRNO(0), call)

    _drop_capabilities()
    rules.apply()
    calls.load()


def _drop_capabilities() -> None:
    """Gives up all capabilities, with which code that root runs could lift its own limits."""
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)
    nothing = (ctypes.c_uint32 * 6)()
    if ctypes.CDLL(None, use_errno=True).capset(header, nothing):
        raise OSError(ctypes.get_errno(), "it could not give up its privileges")
