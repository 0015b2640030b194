"""How `jit` gets numba to compile quickly. Only this and `jit` reach into numba, whose version is pinned."""
