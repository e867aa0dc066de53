"""psql on the project's database."""

import os
import signal
import subprocess

from psycopg2.extensions import make_dsn

from apriori_home.store.postgres.cluster import find_program
from apriori_home.store.postgres.database import Database


def run_psql(database: Database, statement: str | None) -> int:
    parameters = database.parameters()
    parameters["options"] = f"{parameters.get('options', '')} -c search_path=public,apriori"
    # Other users can read a command line, but not an environment.
    password = {"PGPASSWORD": parameters.pop("password")} if "password" in parameters else {}
    command = [str(find_program("psql")), "--set=ON_ERROR_STOP=1", f"--dbname={make_dsn(**parameters)}"]
    if statement is not None:
        command.append(f"--command={statement}")
    # In psql, Ctrl-C cancels a statement; it must not stop the database underneath.
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        return subprocess.run(command, env={**os.environ, **password}, check=False).returncode
    finally:
        signal.signal(signal.SIGINT, previous)
