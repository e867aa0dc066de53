"""A progress bar on standard error, for runs that turn out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from apriori_home.wording import rough_duration

QUIET_SECONDS = 1.0


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Callable[[float], None] | None]:
    """Yields a function that takes the share done, or None where nobody is watching."""
    started = time.monotonic()

    @cache
    def bar() -> Callable[[float, str], None]:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn

        columns = "Mining", BarColumn(), TaskProgressColumn(), "{task.description}"
        display = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
        task = stack.enter_context(display).add_task("", total=1.0)
        return lambda done, text: display.update(task, completed=done, description=text)

    def show(done: float) -> None:
        elapsed = time.monotonic() - started
        if elapsed > QUIET_SECONDS:
            bar()(done, f"about {rough_duration(max(elapsed * (1 - done) / done, 1))} left" if done else "")

    with ExitStack() as stack:
        yield show if wanted and sys.stderr.isatty() else None
