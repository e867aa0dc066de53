"""Which commands there are. A command's module is imported only when it is wanted."""

from collections import UserDict
from pkgutil import resolve_name
from typing import Any

import click

from apriori_cli.declaring import Command

INTERRUPTED = 130

_SECTIONS = {
    "Mine on this machine": {
        "mine": "local:mine",
        "rules": "rules:rules",
        "plan": "local:plan",
        "stream": "stream.command:stream",
    },
    "Run a project": {
        "demo": "grid.commands.demo:demo",
        "init": "grid.commands.project:init",
        "serve": "grid.commands.project:serve",
        "work": "grid.commands.project:work",
        "doctor": "doctor.command:doctor",
        "app": "grid.commands.releases:app",
        "account": "grid.commands.accounts:account",
        "stock": "stock.commands:stock",
    },
    "Run jobs on a project": {
        "submit": "grid.commands.jobs:submit",
        "status": "grid.commands.jobs:status",
        "manifest": "grid.commands.jobs:manifest",
        "cancel": "grid.commands.jobs:cancel",
        "delete": "grid.commands.jobs:delete",
        "publish": "grid.commands.jobs:publish",
    },
    "Read results": {
        "query": "grid.commands.results:query",
        "save-rules": "grid.commands.results:save_rules",
        "sql": "grid.commands.results:sql",
        "analyst": "grid.commands.results:analyst",
    },
}


class _ImportedOnUse(UserDict[str, Any]):
    def __getitem__(self, name: str) -> click.Command:
        found = resolve_name(f"{__package__}.{self.data[name]}")
        return found if isinstance(found, click.Group) else Command(found)


class _Menu(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, section in _SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(name, self.commands[name].help or "") for name in section])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            raise SystemExit(INTERRUPTED) from None


menu = _Menu(
    commands=_ImportedOnUse(item for section in _SECTIONS.values() for item in section.items()),
    help="Frequent itemsets and association rules, on this machine or on a BOINC grid.",
    context_settings={"max_content_width": 110},
)
