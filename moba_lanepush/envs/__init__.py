"""Gymnasium and PettingZoo adapters over a batch of games. No rule lives here."""
