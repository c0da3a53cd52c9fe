"""Runs first in each Python that a test starts.

Most of them import for longer than they work, and collecting garbage is 40% of importing.
"""

import atexit
import gc

gc.set_threshold(50_000)
atexit.register(gc.freeze)
