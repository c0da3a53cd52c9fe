"""`python -m noughts` is the `noughts` command."""

from noughts.apps.cli.app import main

main()
