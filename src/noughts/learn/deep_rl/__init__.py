"""Methods that train a network by playing."""
