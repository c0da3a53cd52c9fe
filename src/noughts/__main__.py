"""`python -m noughts` is the `noughts` command."""

from noughts.cli.app import main

main()
