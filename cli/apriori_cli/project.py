"""The commands that work on a project."""

import typer

from apriori_cli.doctor import command as doctor
from apriori_cli.grid.commands import accounts, demo, jobs, project, releases, results
from apriori_cli.stock import commands as stock

app = typer.Typer()
for module in (demo, project, doctor, jobs, results):
    app.add_typer(module.app)
for name, module in {"app": releases, "account": accounts, "stock": stock}.items():
    app.add_typer(module.app, name=name, rich_help_panel=project.PANEL)
