"""Other people's code as an agent: loading it, copying it and confining it. Start at `agent.py`."""
