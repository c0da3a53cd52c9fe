"""Whatever chooses moves: `Agent`, its kinds, and how they are named and stored."""
