"""Sets up .venv and runs a task, on any system: `python make.py [TASK]`."""

import argparse
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
SCRIPTS = ROOT / ".venv" / ("Scripts" if sys.platform == "win32" else "bin")
TASKS = {
    "repro": ["python -m pipeline check", "dvc repro --keep-going"],
    "bench": ["python -m pipeline check", "dvc repro --keep-going benchmarks/dvc.yaml"],
    "test": ["python tests/browsers.py", "pytest -n 2 --dist loadfile --no-loadscope-reorder"],
    "quick": ["pytest -n 2 --dist loadfile -m not(slow)"],
    "lint": ["ruff check .", "ruff format --check .", "mypy", "lint-imports"],
    "ui": ["noughts ui"],
    "install": [],
}


def run(program: str, *words: str) -> int:
    path = f"{SCRIPTS}{os.pathsep}{os.environ.get('PATH', '')}"
    return subprocess.call([SCRIPTS / program, *words], cwd=ROOT, env=os.environ | {"PATH": path})


def run_or_stop(program: str, *words: str) -> None:
    if status := run(program, *words):
        sys.exit(status)


def is_stale(stamp: Path, *sources: str) -> bool:
    newest = max((ROOT / source).stat().st_mtime for source in sources)
    return not stamp.exists() or stamp.stat().st_mtime < newest


def install() -> None:
    if not is_stale(stamp := ROOT / ".venv/installed", "pyproject.toml", "constraints.txt"):
        return
    venv.create(ROOT / ".venv", with_pip=True, symlinks=sys.platform != "win32")
    pip = ["python", "-m", "pip", "install", "--editable", ".[dev]"]
    if run(*pip, "--constraint", "constraints.txt"):
        print("The tested versions did not install here. Trying any that do.", file=sys.stderr)
        run_or_stop(*pip, "--prefer-binary")
    # pip compiles all but an editable package, and Python may be set not to do so later.
    run("python", "-m", "compileall", "-q", "src")
    stamp.touch()


def init_git() -> None:
    """A zip download is no git repository, and DVC needs one."""
    if not (ROOT / ".git").exists():
        subprocess.run(["git", "init", "--quiet"], cwd=ROOT, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", nargs="?", default="repro", choices=TASKS)
    task = parser.parse_args().task
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Noughts needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    install()
    if task in ("repro", "bench"):
        init_git()
    for command in TASKS[task]:
        run_or_stop(*command.split())


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
