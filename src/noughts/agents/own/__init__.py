"""A user's own code as an agent. Start at `agent.py`."""
