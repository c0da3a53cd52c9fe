"""`python -m pipeline STAGE [ENTRY]` runs one stage. dvc.yaml calls it."""

import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    # `dvc exp run --temp` runs a copy of a checkout, which must use the library in that copy.
    source = Path(__file__).resolve().with_name("src")
    if (source / "noughts/__init__.py").is_file():
        sys.path.insert(0, str(source))
    if not (importlib.util.find_spec("noughts") and importlib.util.find_spec("numba")):
        sys.exit(f"Error: {sys.executable} lacks Noughts. Activate the environment that has it.")
    from noughts.stages.app import main

    main()
