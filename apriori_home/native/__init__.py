"""How kernels written in Python become machine code, and how that code is cached and called."""
