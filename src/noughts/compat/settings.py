"""Settings that a release accepted in more places than they apply. For new names, see `renamed`."""

# Every search took these, whichever evaluator they belong to, and the others ignored them.
TAKEN_BY_EVERY_SEARCH = {
    *("playout", "hints", "progressive_bias"),
    *("threshold", "bias", "top_k", "endgame_boards"),
}
