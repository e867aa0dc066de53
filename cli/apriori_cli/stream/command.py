"""The options of `stream`, and how they are put to work."""

import logging
import math
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from apriori_cli.declaring import Argument, Option
from apriori_cli.grid.options import DEFAULT_PROJECT, ProjectFolder
from apriori_cli.menu import INTERRUPTED
from apriori_cli.options import (
    DropItem,
    Encoding,
    MaxLength,
    MinLength,
    OutputOptions,
    Separator,
    given,
    options_of,
)
from apriori_home.data.layout import Layout
from apriori_home.errors import InputError
from apriori_home.patterns.destination import check_writable
from apriori_home.stream.settings import DEFAULT_MEMORY, Settings

if TYPE_CHECKING:
    from apriori_home.data.options import Options


_input, _question, _output = map(options_of, ["Input", "Question", "Output"])
_EVERY = re.compile(r"(\d{1,15})|(\d{1,15}(?:\.\d+)?) *(s|m|min|h)", re.IGNORECASE)
_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600}


@dataclass
class CountingOptions:
    min_support: Annotated[str, _question("Least share of baskets, as 0.01 or 1%.", "SHARE")]
    significance: Annotated[
        str | None,
        _question("Least share at which a set is counted. By default about half of that.", "SHARE"),
    ] = None
    half_life: Annotated[
        float | None, _question("After so many more, a basket weighs half. By default none fades.", "BASKETS")
    ] = None
    delta: Annotated[
        str | None, _question("Sets whose supports lie this close may share a count (estDec+).", "SHARE")
    ] = None
    memory: Annotated[str, _question("The hard limit, to which accuracy gives way.", "SIZE")] = DEFAULT_MEMORY
    target: Annotated[str, _question("Which of the frequent sets: all or maximal.", "TARGET")] = "all"
    min_length: MinLength = None
    max_length: MaxLength = None


@dataclass
class LineOptions:
    layout: Annotated[Layout | None, _input("baskets, to overrule any doubt about it.", "LAYOUT")] = None
    drop_item: DropItem = None
    separator: Separator = None
    encoding: Encoding = None

    def options(self) -> "Options":
        from apriori_home.data.options import Options

        if self.layout not in (None, Layout.BASKETS):
            raise InputError(
                f"a stream needs one basket a line, not --layout {self.layout}; `mine` reads that"
            )
        return Options(
            self.layout, (), None, tuple(self.drop_item or ()), self.separator, self.encoding or "utf-8"
        )


def stream(
    file: Annotated[Path, Argument(help="One basket a line, or - for standard input.")],
    counting: CountingOptions,
    source: LineOptions,
    written: OutputOptions,
    follow: Annotated[bool, _input("Wait for the file to grow, as tail -F does.")] = False,
    state: Annotated[
        Path | None, Option(metavar="FILE", help="Keep the counts here, and resume from them.")
    ] = None,
    allow_new_file: Annotated[
        bool, Option(help="If the state has read another file, count this one on top.")
    ] = False,
    every: Annotated[
        str | None, _output("Also report every N baskets, or at times such as 30s, 5min or 1h.", "N|TIME")
    ] = None,
    name: Annotated[
        str | None,
        _output("Store each report as this job of the project, in place of the last.", "NAME"),
    ] = None,
    project: ProjectFolder = DEFAULT_PROJECT,
) -> None:
    """Follow baskets that may never end, and estimate in fixed memory which itemsets are frequent now."""
    settings, (every_baskets, every_seconds) = Settings.of(**given(counting)), _schedule(every)
    state = state and state.expanduser()
    _check_files(file, written.output, state)
    # Arrow's own allocator holds on to tens of megabytes, which a small limit has no room for.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")

    from apriori_cli.stream.outlets import opened_outlet
    from apriori_home.stream.following import Plan, Run
    from apriori_home.stream.reading.sources import is_pipe

    plan = Plan(str(file), source.options(), follow, every_baskets, every_seconds, state, allow_new_file)
    with ExitStack() as stack:
        if state:
            stack.enter_context(_sole_user_of(state))
        outlet = stack.enter_context(opened_outlet(written, name, project, several=every is not None))
        stopping = stack.enter_context(_stop_requests())
        Run(settings, plan, outlet, stopping).to_the_end()
    # An endless source can only be stopped, but a file was meant to be read whole.
    if stopping() and not (follow or is_pipe(plan.path)):
        logging.getLogger("apriori_home").warning("Stopped before the end of %s.", file)
        sys.exit(INTERRUPTED)


def _schedule(every: str | None) -> tuple[int | None, float | None]:
    if every is None:
        return None, None
    match = _EVERY.fullmatch(re.sub(r"(?<=\d)[,_](?=\d{3})", "", every.strip()))
    if not match or not 0 < float(match[1] or match[2]) < math.inf:
        raise InputError(
            f"--every cannot be {every[:40]!r}; give a number of baskets, or a time like 30s or 5min"
        )
    return (int(match[1]), None) if match[1] else (None, float(match[2]) * _SECONDS[match[3].lower()])


def _check_files(file: Path, output: Path | None, state: Path | None) -> None:
    check_writable(output)
    check_writable(state)
    if state and state.exists() and not state.is_file():
        raise InputError(f"{state} cannot hold a state; name a plain file")
    paths = [path.expanduser().resolve() for path in (file, output, state) if path]
    if len(set(paths)) < len(paths):
        raise InputError("the input, -o and --state must be different files; rename one")


@contextmanager
def _sole_user_of(state: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    path = state.resolve()
    lock = FileLock(path.with_name(f".{path.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"another run is using {state}; stop it, or name another state") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _stop_requests() -> Iterator[Callable[[], bool]]:
    """Yields the question whether Ctrl-C or a kill has come. A second Ctrl-C ends the process at once."""
    requests = []

    def note(number: int, _: object) -> None:
        requests.append(number)
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    names = ("SIGINT", "SIGTERM", "SIGHUP")
    numbers = [n for n in signal.Signals if n.name in names and signal.getsignal(n) != signal.SIG_IGN]
    previous = {number: signal.signal(number, note) for number in numbers}
    try:
        yield lambda: bool(requests)
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
