"""The speed harness behind `noughts bench`."""
