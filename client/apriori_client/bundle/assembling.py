"""Puts the archives together with the program that starts them."""

from pathlib import Path

from apriori_client.bundle.code import code_archive
from apriori_client.bundle.runtime import runtime_archive
from apriori_client.bundle.sources import read_source, source_hash
from apriori_client.bundle.steps import built_file, cached, write_named
from apriori_client.bundle.systems import System, this_system
from apriori_client.bundle.trial import try_out
from apriori_client.main import UNDER_BOINC_WRAPPER
from apriori_client.slot import CHECKPOINT, FRACTION_DONE
from apriori_home.errors import InputError
from apriori_home.grid.apps import CUDA, LINUX, MACOS, WINDOWS, AppFile, AppVersion, Release
from apriori_home.grid.protocol import element

_LAUNCHER = "launcher"
_JOB = element(
    "job_desc",
    element(
        "task",
        application=_LAUNCHER,
        command_line=UNDER_BOINC_WRAPPER,
        checkpoint_filename=CHECKPOINT,
        fraction_done_filename=FRACTION_DONE,
        # On Windows the launcher stays, and Python is its child.
        multi_process=True,
    ),
)


def build_release(*, cuda: bool = False, boinc_wrapper: Path | None = None) -> Release:
    """For this machine's system: the CPU version, and on request the CUDA one. The files lie in a cache."""
    system = this_system()
    if boinc_wrapper is None and system.platform != LINUX:
        raise InputError("on this system the app runs under BOINC's wrapper; name it with --boinc-wrapper")
    if cuda and system.platform == MACOS:
        raise InputError("macOS has no CUDA; leave out --cuda")
    wrapper = None if boinc_wrapper is None else _read_wrapper(boinc_wrapper)
    plan_classes = (None, CUDA.name) if cuda else (None,)
    return Release(source_hash(), tuple(_version(system, name, wrapper) for name in plan_classes))


def _version(system: System, plan_class: str | None, wrapper: bytes | None) -> AppVersion:
    runtime, code = runtime_archive(system, cuda=plan_class is not None), code_archive(system)
    launcher = _launcher(system, runtime, code)
    cached("trial", launcher.name, lambda folder: try_out(launcher, (runtime, code), folder))
    archives = (AppFile(runtime), AppFile(code))
    if wrapper is None:
        return AppVersion(system.platform, plan_class, AppFile(launcher), archives, under_boinc_wrapper=False)
    main_program = AppFile(_kept("wrapper", ".exe" if system.platform == WINDOWS else "", wrapper))
    files = (AppFile(_kept("job", ".xml", _JOB), "job.xml"), AppFile(launcher, _LAUNCHER), *archives)
    return AppVersion(system.platform, plan_class, main_program, files, under_boinc_wrapper=True)


def _launcher(system: System, runtime: Path, code: Path) -> Path:
    template = Path(__file__).with_name(system.launcher)
    text = read_source(template).decode()
    for name, value in [("@RUNTIME@", runtime.name), ("@CODE@", code.name), ("@PYTHON@", system.python)]:
        text = text.replace(name, value)
    line_end = "\r\n" if template.suffix == ".cmd" else "\n"
    return _kept("launcher", template.suffix, text.replace("\n", line_end).encode())


def _kept(kind: str, suffix: str, content: bytes) -> Path:
    return built_file(cached(kind, content, lambda folder: write_named(folder, kind, suffix, content)), kind)


def _read_wrapper(path: Path) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}); name BOINC's wrapper program") from None
    if b"job_desc" not in content:
        raise InputError(f"{path} is not BOINC's wrapper; name the program itself, unpacked")
    return content
