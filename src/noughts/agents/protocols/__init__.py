"""The protocols of the bot contests."""
