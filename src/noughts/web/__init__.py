"""Playing in a browser: a local server, and one page."""
