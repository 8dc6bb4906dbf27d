"""The game: its rules, generator and bots, as NumPy records and Numba kernels."""
