"""Datasets of frames, and demonstrations."""
