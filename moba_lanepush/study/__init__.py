"""Experiments: the tables of the paper, and how fast PPO learns from each observation."""
