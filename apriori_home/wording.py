"""Rough quantities in words."""

from collections.abc import Sequence

_NUMBERS = [(1e12, " trillion"), (1e9, " billion"), (1e6, " million")]
_SIZES = [(1e15, " PB"), (1e12, " TB"), (1e9, " GB"), (1e6, " MB"), (1e3, " kB"), (1.0, " bytes")]
_DURATIONS = [
    (31_557_600.0, " years"),
    (86_400.0, " days"),
    (3600.0, " h"),
    (60.0, " min"),
    (1.0, " s"),
    (1e-3, " ms"),
]


def _in_units(value: float, units: Sequence[tuple[float, str]]) -> str:
    size, name = next((unit for unit in units if value >= unit[0]), units[-1])
    rounded = float(f"{value / size:.2g}")
    return f"{rounded:g}{name}"


def rough_number(value: float) -> str:
    if value < 1e6:
        return f"{float(f'{value:.2g}'):,.0f}"
    return _in_units(value, _NUMBERS) if value < 1e15 else f"{value:.1e}"


def rough_size(n_bytes: float) -> str:
    return _in_units(n_bytes, _SIZES)


def rough_duration(seconds: float) -> str:
    return _in_units(max(seconds, 1e-3), _DURATIONS)
