"""How every command starts and ends."""

import io
import os
import signal
import sys

import typer

from noughts.support.errors import NoughtsError

BAD_INPUT = 2


def new_app() -> typer.Typer:
    return typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def run(app: typer.Typer, name: str) -> None:
    """Runs a command, turning what users can cause into a message and not a traceback."""
    # Being told to stop is treated like Ctrl-C, so that bots and half-written files are cleared up.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    # The same for a closed terminal, unless `nohup` asked us to carry on.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    # Windows would write a pipe or a file in its old code page, which lacks most names' letters.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        app(prog_name=name)
    except NoughtsError as error:
        _fail(str(error))
    except ModuleNotFoundError as error:
        _fail(
            f"This needs {error.name}, which is not installed. An assignment's grader has only "
            "what grading takes: for the rest, run `pip install .` in a copy of Noughts."
        )
    except BrokenPipeError:
        # The reader has seen enough, as with `| head`. Python flushes again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(BAD_INPUT)
