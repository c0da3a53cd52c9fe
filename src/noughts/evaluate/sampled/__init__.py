"""For games too big to solve, where figures come from played games, with intervals."""
