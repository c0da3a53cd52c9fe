"""`python -m noughts.guests.confinement` succeeds if code can be confined here, or says why not."""

import sys

from noughts.guests.confinement.system import why_unavailable

if reason := why_unavailable():
    sys.exit(f"Code can't be confined here: {reason}.")
