"""Players by name, and the contests between them."""
