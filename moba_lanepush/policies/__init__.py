"""Whatever can fill a seat: bots, agents, functions and models. Only models need torch."""
