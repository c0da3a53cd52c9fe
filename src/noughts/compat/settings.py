"""Settings as a release had them. For new names, see `renamed`."""

# Every search took these, whichever evaluator they belong to, and the others ignored them.
TAKEN_BY_EVERY_SEARCH = {
    *("playout", "hints", "progressive_bias"),
    *("threshold", "bias", "top_k", "endgame_boards"),
}

# How a stored search plays if it lacks one of these, whose defaults are now otherwise.
BEFORE_THEY_WERE_SETTINGS = {"burst": 0}
