"""Fetches conda-forge's Python, which runs from any folder and on old systems, and a linker."""

import asyncio
from pathlib import Path

from apriori_client.bundle.steps import cached, run
from apriori_client.bundle.systems import OLDEST_GLIBC, PYTHON, System
from apriori_home.errors import AprioriError

# Written into the binaries in place of the operator's own folder. They find their files without it.
_NEUTRAL_PREFIX = "/opt/apriori-home"


def tools(system: System) -> Path:
    """A conda environment. The packages that it was made from lie beside it, in `packages`."""
    specs = [f"python {PYTHON}.*", "pip", *system.build_packages]
    return cached("tools", (specs, OLDEST_GLIBC), lambda folder: asyncio.run(_install(specs, folder))) / "env"


def precompile(system: System, tree: Path) -> None:
    """Then Python starts quickly on the host, and has nothing to write."""
    options = ("-q", "-f", "-j", "0", "--invalidation-mode", "unchecked-hash", "-s", tree)
    python = tools(system) / system.python
    run("compile Python files", "mend that file", python, "-I", "-m", "compileall", *options, tree)


async def _install(specs: list[str], folder: Path) -> None:
    import rattler

    oldest = rattler.VirtualPackageOverrides(libc=rattler.Override.string(OLDEST_GLIBC))
    try:
        packages = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=folder / "index"),
            virtual_packages=rattler.VirtualPackage.detect(oldest),
        )
        await rattler.install(
            # The linker's package asks for C headers and libraries, which the kernels do not use.
            [package for package in packages if not package.file_name.startswith(("sysroot", "kernel-"))],
            folder / "env",
            cache_dir=folder / "packages",
            show_progress=False,
            alternative_target_prefix=_NEUTRAL_PREFIX,
        )
    except Exception as error:  # rattler's errors have no common base
        reason = " ".join(str(error).split())[:200]
        raise AprioriError(
            f"cannot fetch Python from conda-forge for the volunteers' app ({reason}); "
            "check the network, or run `app build` on another machine"
        ) from None
