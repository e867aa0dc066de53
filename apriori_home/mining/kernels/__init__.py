"""The compiled part of the engine. Running programs import only `layout`, since the rest needs numba."""
