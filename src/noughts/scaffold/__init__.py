"""What `noughts init` makes."""
