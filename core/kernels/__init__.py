"""What the numba kernels are built from: compilation, threads and SIMD."""
