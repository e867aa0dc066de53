"""Stands in for the programs in a stock project's bin/, with the demands and the quirks of server 8.3.0."""

import hashlib
import json
import os
import shutil
import socket
import sys
from pathlib import Path
from xml.etree import ElementTree

if __name__ == "__main__":
    sys.modules["cryptography"] = None  # PyMySQL does without it, and then loads in half the time

import pymysql

HOST = socket.gethostname().partition(".")[0]


def query(root, statement, *parameters):
    name = ElementTree.parse(root / "config.xml").findtext("config/db_name")
    where = {"unix_socket": os.environ["MYSQL_UNIX_PORT"], "user": "boinc", "database": name}
    with pymysql.connect(**where, autocommit=True) as connection, connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return list(cursor.fetchall())


def in_hierarchy(folder, name):
    return folder / f"{int(hashlib.md5(name.encode()).hexdigest()[1:8], 16) % 1024:x}" / name


def create_work(root, *arguments):
    words = [word for word in arguments if word != "--stdin"]
    options = dict(zip(words[::2], words[1::2], strict=True))
    assert "--stdin" in arguments and query(root, "SELECT 1 FROM app WHERE name = %s", options["--appname"])
    template = ElementTree.parse(root / "templates" / f"{options['--appname']}_in")
    rows = []
    for line in sys.stdin:
        flag, name, *files = line.split()
        assert flag == "--wu_name" and len(line) < 4096 and len(files) == len(template.findall("file_info"))
        assert all(in_hierarchy(root / "download", file).stat().st_mode & 0o004 for file in files)
        rows.append((name, " ".join(files), json.dumps(options)))
    # One statement: a name that exists drops the whole batch.
    places = ", ".join(["%s"] * len(rows))
    query(root, f"INSERT INTO workunit (name, files, options) VALUES {places}", *rows)


def cancel_jobs(root, first, last):
    query(root, "UPDATE workunit SET error_mask = error_mask | 16 WHERE id BETWEEN %s AND %s", first, last)


def xadd(root):
    for app in ElementTree.parse(root / "project.xml").iterfind("app"):
        name = app.findtext("name")
        if query(root, "SELECT 1 FROM app WHERE name = %s", name):
            query(root, "UPDATE app SET min_version = %s WHERE name = %s", app.findtext("min_version"), name)
        else:
            query(root, "INSERT INTO app (name) VALUES (%s)", name)


def update_versions(root, confirmation):
    assert confirmation == "--noconfirm"
    for folder in root.glob("apps/*/[!.]*/[!.]*"):
        app, number, name = folder.parts[-3:]
        platform, _, plan_class = name.partition("__")
        version = ElementTree.parse(folder / "version.xml")
        assert version.findtext("api_version") and len(version.findall("file/main_program")) == 1
        for file in version.iterfind("file/physical_name"):
            assert os.access(folder / file.text, os.X_OK)
            if not (root / "keys/code_sign_private").exists() and not (folder / f"{file.text}.sig").exists():
                print(f"Error: no .sig file for {file.text}, and no code signing private key")
                return
            shutil.copy(folder / file.text, root / "download")
        query(
            root,
            "INSERT INTO app_version SELECT app.id, platform.id, %s, %s, 0 FROM app, platform "
            "WHERE app.name = %s AND platform.name = %s EXCEPT SELECT * FROM app_version",
            *(int(number.replace(".", "")), plan_class, app, platform),
        )


def start(root):
    (root / f"run_state_{HOST}.xml").write_text("<boinc><enabled>1</enabled></boinc>")
    (root / f"pid_{HOST}").mkdir(exist_ok=True)
    for daemon in ElementTree.parse(root / "config.xml").iterfind("daemons/daemon"):
        name = daemon.findtext("pid_file") or f"{daemon.findtext('cmd').split()[0]}.pid"
        # The tests play the daemons, and process 1 is always there.
        (root / f"pid_{HOST}" / name).write_text("1\n")


def stop(root):
    (root / f"run_state_{HOST}.xml").write_text("<boinc><enabled>0</enabled></boinc>")
    for path in root.glob("pid_*/*"):
        path.unlink()


if __name__ == "__main__":
    with Path("calls").open("a") as calls:
        print(sys.argv[1], file=calls)
    globals()[sys.argv[1]](Path.cwd(), *sys.argv[2:])
