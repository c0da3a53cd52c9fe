"""The self-taught value net of Ultimate."""
