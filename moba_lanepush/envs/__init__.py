"""The one loop over games and seats, and its Gymnasium and PettingZoo adapters."""
