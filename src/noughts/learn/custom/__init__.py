"""A user's own agent as an entry."""
