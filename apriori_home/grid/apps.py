"""The volunteers' app as both grids see it: a release, its versions, and what its tasks may use."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from apriori_home.grid.result import max_result_bytes
from apriori_home.grid.workunit import Assignment
from apriori_home.mining.gpu.device import MIN_COMPUTE_CAPABILITY, MIN_CUDA_VERSION, MIN_MEMORY_BYTES

LINUX = "x86_64-pc-linux-gnu"
WINDOWS = "windows_x86_64"
MACOS = "arm64-apple-darwin"
PLATFORMS = (LINUX, WINDOWS, MACOS)

# From 6.0 the client talks to the app through a mapped file, and from 7.5 it adds no arguments.
API_VERSION = "7.20.5"
# Declared as every core's speed, so that an estimate in operations is one in seconds.
FLOPS = 1e9

_GRACE_SECONDS = 1800
_SLOWEST_HOST = 20
_PYTHON_BYTES = 400 << 20


@dataclass(frozen=True)
class PlanClass:
    """What a version needs of a host's NVIDIA card and driver."""

    name: str
    min_compute_capability: tuple[int, int]
    min_cuda_version: int  # as the driver counts: 12000 is 12.0
    min_memory_bytes: int
    cpus: float  # the cores that a task keeps busy beside its card


CUDA = PlanClass("cuda", MIN_COMPUTE_CAPABILITY, MIN_CUDA_VERSION, MIN_MEMORY_BYTES, cpus=1)


@dataclass(frozen=True)
class AppFile:
    path: Path  # the name holds a hash of the content, so it never stands for two contents
    open_name: str | None = None  # its name in the slot, if it needs one there; always a link, never a copy
    signature: str | None = None  # BOINC's hex block; without one, the grid signs with its own key


@dataclass(frozen=True)
class AppVersion:
    """Every file is to be marked executable. Tasks take no command line, and no file of theirs is copied."""

    platform: str
    plan_class: str | None
    main_program: AppFile
    other_files: tuple[AppFile, ...]
    under_boinc_wrapper: bool  # then that is the main program, and its job.xml is among the other files

    @property
    def name(self) -> str:
        """As the stock server names a version's folder."""
        return f"{self.platform}__{self.plan_class}" if self.plan_class else self.platform

    @property
    def files(self) -> tuple[AppFile, ...]:
        return (self.main_program, *self.other_files)


@dataclass(frozen=True)
class Release:
    """Versions built from the same sources. They cut workunits alike, so their results can be compared."""

    sources: str  # a hash of them
    versions: tuple[AppVersion, ...]


class Bounds(NamedTuple):
    """Named as in BOINC's workunits."""

    rsc_fpops_est: float
    rsc_fpops_bound: float
    rsc_memory_bound: int
    rsc_disk_bound: int


def task_bounds(assignment: Assignment, seconds: float) -> Bounds:
    data_bytes, output_bytes = assignment.data.bytes, max_result_bytes(assignment)
    return Bounds(
        rsc_fpops_est=FLOPS * max(seconds, 1),
        rsc_fpops_bound=FLOPS * (_GRACE_SECONDS + _SLOWEST_HOST * max(seconds, assignment.budget_seconds)),
        # The file holds an item in a byte or two, and the engine holds several copies in four.
        rsc_memory_bound=_PYTHON_BYTES + 32 * data_bytes + 4 * output_bytes,
        rsc_disk_bound=data_bytes + 4 * output_bytes,
    )
