"""Runs the commands in the README and the docs, as they are written but for their budgets."""

import re
import shlex
import subprocess
import sys
from contextlib import ExitStack

import psutil

from support import ROOT, environment, free_port, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SMALLER = {r"--games \d+": "--games 2", r"simulations=(\d)\d{3,}": r"simulations=\g<1>0"}


def blocks(page, language="sh"):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def block_with(text):
    (found,) = (block for page in PAGES for block in blocks(page) if text in block)
    return found


def follow(block, folder, skip=(), **variables):
    """Returns each command's output."""
    printed, port = {}, str(free_port())
    for pattern, smaller in (SMALLER | {"8000|8786": port}).items():
        block = re.sub(pattern, smaller, block)
    with ExitStack() as background:
        for line in re.split(r"\n| && ", block.replace("\\\n", "").strip()):
            words, own = shlex.split(line, comments=True), dict(variables)
            while "=" in words[0]:
                own |= dict([words.pop(0).split("=", 1)])
            if words[0] == "cd":
                folder = folder / words[1]
            elif words[-1] == "&":
                _start(words[:-1], folder, background)
            elif words[:2] in (["noughts", "serve"], ["noughts", "ui"]):
                server = _start([*words, "--port", port], folder, background)
                assert server.stdout.readline().startswith(f"Open http://127.0.0.1:{port}/")
                background.close()
            elif words[-2:-1] == [">"]:
                output = run(*_here(words[:-2]), cwd=folder, **own).stdout
                (folder / words[-1]).write_text(output, "utf-8")
            elif " ".join(words) not in skip:
                printed[" ".join(words)] = run(*_here(words), cwd=folder, **own).stdout
    return printed


def _here(words):
    python = {"python": [sys.executable], "noughts": [sys.executable, "-m", "noughts"]}
    return [*python.get(words[0], words[:1]), *words[1:]]


def _start(words, folder, stack):
    options = {"cwd": folder, "env": environment(), "stdout": subprocess.PIPE, "text": True}
    process = stack.enter_context(psutil.Popen(_here(words), **options))
    stack.callback(lambda: [one.kill() for one in (*process.children(recursive=True), process)])
    return process
