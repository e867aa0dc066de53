"""Which of our files make the app."""

import hashlib
from pathlib import Path

import apriori_client
import apriori_home

_APP = {
    apriori_client: ("*.py",),
    apriori_home: (
        *("__init__.py", "arrays.py", "atomic.py", "errors.py", "wording.py"),
        *(f"grid/{name}.py" for name in ("__init__", "dataset", "framing", "protocol", "result", "workunit")),
        *("mining/*.py", "mining/gpu/**/*.*", "mining/kernels/*.py", "native/*.py"),
    ),
}


def app_sources() -> dict[str, bytes]:
    """By their paths in the bundle."""
    sources = {}
    for package, patterns in _APP.items():
        folder = Path(package.__path__[0])
        for path in (path for pattern in patterns for path in folder.glob(pattern)):
            if path.suffix != ".pyc" and path.name != "worker.py":
                sources[path.relative_to(folder.parent).as_posix()] = read_source(path)
    return dict(sorted(sources.items()))


def source_hash() -> str:
    """The same on every system. It also covers the files that say how a bundle is built."""
    recipe = {path.name: read_source(path) for path in Path(__file__).parent.glob("[a-z]*.*")}
    return hashlib.sha256(repr((app_sources(), sorted(recipe.items()))).encode()).hexdigest()[:24]


def read_source(path: Path) -> bytes:
    """Git may have changed the line ends."""
    return path.read_bytes().replace(b"\r\n", b"\n")
