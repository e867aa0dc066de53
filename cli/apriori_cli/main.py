"""The apriori-home command."""

import atexit
import gc
import logging
import os
import sys

from apriori_cli.menu import INTERRUPTED, menu
from apriori_home.errors import AprioriError, InputError

# Whatever works on a project imports these, before it has done anything.
_UNIX_MODULES = ("fcntl", "pwd")


def main() -> None:
    _run(sys.argv[1:])


def workgen_main() -> None:
    _run(["submit", *sys.argv[1:]])


def _run(arguments: list[str]) -> None:
    # Nothing here multiplies matrices, and starting OpenBLAS's threads costs more than mining a small file.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make a hundred thousand objects and no garbage. Searching them, then and at exit, is in vain.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    log = logging.getLogger("apriori_home")
    log.setLevel(logging.INFO)
    logging.basicConfig(format="%(message)s")
    try:
        menu(arguments, prog_name="apriori-home")
    except AprioriError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except ModuleNotFoundError as error:
        if error.name not in _UNIX_MODULES:
            raise
        sys.exit("Error: a project needs Unix, such as Linux or WSL; mine, rules, plan and stream work here")
    except MemoryError:
        sys.exit("Error: out of memory; raise the threshold, or use fewer --threads")
    except SystemExit as leaving:
        if leaving.code == INTERRUPTED:
            # A thread may still be inside a kernel, whose code an orderly exit would free under it.
            sys.stderr.flush()
            os._exit(INTERRUPTED)
        raise
