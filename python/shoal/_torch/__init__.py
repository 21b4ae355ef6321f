"""Shoal inside PyTorch: an operator for its transformations, and the kernels that `install()` registers."""
