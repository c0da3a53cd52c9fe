"""A self-play agent as one C++ file for CodinGame."""
