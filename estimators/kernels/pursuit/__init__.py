"""The kernels of orthogonal matching pursuit."""
