"""The experiments of the paper, repeated under its `mse` objective."""
