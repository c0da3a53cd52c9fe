"""What any program needs, and nothing about games."""
