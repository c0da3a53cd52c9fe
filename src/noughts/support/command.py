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
    _stop_as_on_ctrl_c()
    _write_utf8()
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


def _stop_as_on_ctrl_c() -> None:
    """Makes every request to stop raise KeyboardInterrupt, so that bots and drafts are cleared."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A closed terminal is such a request too, unless `nohup` asked us to carry on.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)


def _write_utf8() -> None:
    """Windows would write a pipe or a file in its old code page, which lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def _fail(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(BAD_INPUT)
