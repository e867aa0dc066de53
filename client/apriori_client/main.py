"""Where the bundle starts: with our own wrapper, or as the child of BOINC's."""

import os
import sys
import threading
import time
from contextlib import suppress

from apriori_client.slot import FRACTION_DONE

UNDER_BOINC_WRAPPER = "--under-boinc-wrapper"


def main() -> int:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # numpy would start an idle thread per core
    if UNDER_BOINC_WRAPPER not in sys.argv:
        from apriori_client import wrapper

        return wrapper.main()
    threading.Thread(target=_end_with_parent, args=(os.getppid(),), daemon=True).start()
    from apriori_client.task import run_task

    run_task(_write_progress)
    return 0


def _write_progress(fraction_done: float, _checkpointed: bool) -> None:
    """BOINC's wrapper reads the last line. A file written anew would now and then be seen empty."""
    with suppress(PermissionError), FRACTION_DONE.open("a") as file:
        print(f"{fraction_done:f}", file=file)


def _end_with_parent(parent: int) -> None:
    """The client may kill its wrapper outright, and the mining must not go on alone."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
