"""The GPU path: kernels, CUDA graphs, and the runtimes that only run there."""
