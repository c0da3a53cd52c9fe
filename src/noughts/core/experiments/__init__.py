"""Several seeds and a grid of settings in one stage, for any kind of agent."""
