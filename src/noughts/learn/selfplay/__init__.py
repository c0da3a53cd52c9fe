"""A value net that learns from its own games."""
