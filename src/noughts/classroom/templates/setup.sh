#!/usr/bin/env bash
# Gradescope runs this once, as it builds the autograder. Add any library that students may use.
set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)

# Gradescope's own harness needs the system's python3, so a newer one goes beside it.
python=python3
if ! python3 -c "import sys; sys.exit(sys.version_info < (3, 11))"; then
    python=python3.11
fi
if ! "$python" -c "import ensurepip" 2> /dev/null; then
    apt-get update
    apt-get install --yes "$python" "$python-venv"
fi
"$python" -m venv "$source/venv"
"$source/venv/bin/pip" install "$source/{{ wheel }}"
