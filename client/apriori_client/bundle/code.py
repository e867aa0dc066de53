"""The small archive: our sources, and the kernels as a shared library for each level of processor."""

import logging
import shutil
from pathlib import Path

from apriori_client.bundle.sources import app_sources, source_hash
from apriori_client.bundle.steps import archive, built_file, cached, run
from apriori_client.bundle.systems import System
from apriori_client.bundle.tools import precompile, tools
from apriori_home.native.jit import compile_objects, source_key
from apriori_home.native.levels import levels
from apriori_home.native.loader import LIBRARIES

_MAIN = "from apriori_client.main import main\n\nraise SystemExit(main())\n"


def code_archive(system: System) -> Path:
    return built_file(
        cached("code", (source_hash(), source_key()), lambda into: _build(system, into)), "code"
    )


def _build(system: System, folder: Path) -> None:
    tree = folder / "tree"
    for name, content in {**app_sources(), "__main__.py": _MAIN.encode()}.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_bytes(content)
    linked = cached("kernels", (source_key(), system.link), lambda into: _link_kernels(system, into))
    libraries = tree / "apriori_home" / "native" / LIBRARIES.name
    libraries.mkdir()
    for level in levels():
        shutil.copy(linked / level.library, libraries)
    precompile(system, tree)
    archive(tree, folder, "code")


def _link_kernels(system: System, folder: Path) -> None:
    logging.getLogger("apriori_home").warning("Compiling the engine for volunteers, once (about 15 s).")
    compile_objects(folder, *(level.name for level in levels()))
    for level in levels():
        link = [word.format(tools=tools(system), library=folder / level.library) for word in system.link]
        run("link the kernels", "install the system's C compiler", *link, folder / f"{level.name}.o")
