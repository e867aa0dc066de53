"""The compiled part of the engine. Only `layout` may be imported by running programs; the rest needs numba."""
