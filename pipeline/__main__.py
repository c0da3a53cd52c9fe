"""`python -m pipeline STAGE [ENTRY]` runs one stage, importing only what that stage needs."""

import atexit
import gc
import importlib
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

# Beside these, each map of params.yaml is a stage.
FIXED_STAGES = (
    *("check", "sources", "enumerate", "builtin", "lineups", "contents", "report", "track"),
    *("champion", "openings", "speed", "repro"),
)
HERE = Path(__file__).resolve().parent.parent


def main() -> None:
    _enter_environment()
    # Importing makes millions of objects and no garbage, yet each collection would visit them all.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # `dvc exp run --temp` runs a copy of the project, which must use its own copy of the library.
    sys.path.insert(0, str(HERE / "src"))
    from noughts.experiment.sections import SECTIONS
    from noughts.runtime.command import new_app, run

    app, stages = new_app(), [*FIXED_STAGES, *SECTIONS]
    app.callback(help="Run one stage of the pipeline.")(lambda: None)
    for name in [name for name in sys.argv[1:2] if name in stages] or stages:
        module = SECTIONS[name].stage if name in SECTIONS else name
        app.command(name)(importlib.import_module(f"pipeline.{module}").main)
    run(app, "python -m pipeline")


def _enter_environment() -> None:
    """`.venv/bin/dvc repro` with the environment not activated runs stages on another Python."""
    if importlib.util.find_spec("noughts") and importlib.util.find_spec("numba"):
        return
    home = Path(os.environ.get("DVC_ROOT", HERE))
    noted = home / ".noughts" / "python"  # by `noughts init`
    pythons = [home / ".venv/bin/python", home / ".venv/Scripts/python.exe"]
    pythons += [Path(noted.read_text(encoding="utf-8"))] if noted.is_file() else []
    for python in pythons:
        if python.exists() and "NOUGHTS_ENTERED" not in os.environ:
            command = [str(python), "-m", "pipeline", *sys.argv[1:]]
            sys.exit(subprocess.call(command, env={**os.environ, "NOUGHTS_ENTERED": "1"}))
    if importlib.util.find_spec("numba") is None:
        sys.exit(f"Error: {sys.executable} lacks Noughts. Activate the environment that has it.")


if __name__ == "__main__":
    main()
