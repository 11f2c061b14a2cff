"""numba's plumbing: the decorators that make kernels, and ways to steer the compiler."""
