"""Shipped encoders and agents."""
