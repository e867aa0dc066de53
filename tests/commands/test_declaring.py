"""Functions as commands, and the help that comes of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import pytest
from click.testing import CliRunner

from apriori_cli.declaring import Argument, Command, Option
from apriori_cli.menu import menu
from apriori_home.mining.search import Target


@dataclass
class Shared:
    item: Annotated[list[str] | None, Option(help="Repeatable.", heading="Shared")] = None
    target: Annotated[Target, Option(help="Which.", heading="Shared")] = Target.ALL


def probe(
    file: Annotated[Path, Argument(help="The baskets.")],
    shared: Shared,
    job_name: Annotated[str, Option(help="Needed.", envvar="PROBE_NAME")],
    port: Annotated[int | None, Option(help="Bounded.", names=("--port", "-p"), min=1, max=9)] = None,
    wait: Annotated[bool, Option(help="A flag.")] = False,
):
    print([file, shared, job_name, port, wait])


def invoke(line, **environment):
    return CliRunner().invoke(Command(probe), line, env=environment)


def test_values_arrive_with_their_types():
    assert invoke("a", PROBE_NAME="n").stdout == f"{[Path('a'), Shared(), 'n', None, False]}\n"
    given = invoke("a --item x --item y --target CLOSED --job-name n -p 9 --wait")
    assert given.stdout == f"{[Path('a'), Shared(['x', 'y'], Target.CLOSED), 'n', 9, True]}\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a", "Missing option '--job-name'"),
        ("--job-name n", "Missing argument 'FILE'"),
        ("a --job-name n -p 10", "1<=x<=9"),
        ("a --job-name n --target most", "'all', 'closed', 'maximal'"),
        ("a --job-nam n", "--job-name"),
    ],
)
def test_bad_usage_is_named(line, message):
    result = invoke(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_help_has_headings_defaults_and_bare_flags():
    words = " ".join(invoke("--help").stdout.split())
    assert "Shared: --item TEXT Repeatable. --target [all|closed|maximal] Which. [default: all] Opt" in words
    assert "--wait A flag." in words


def test_the_menu_lists_every_command_and_mends_a_slip():
    listing = CliRunner().invoke(menu, "--help").stdout
    assert all(f"\n  {name} " in listing for name in menu.commands)
    assert "Did you mean 'mine'?" in CliRunner().invoke(menu, "mien").stderr
