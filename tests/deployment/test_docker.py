"""No image is built here: the files are linted, and the scripts run as they would inside one."""

import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
import pytest

from apriori_home.grid.protocol import element
from grid.support import PATIENCE_SECONDS, Commands, wait_until

DOCKER = Path(__file__).parents[2] / "docker"
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@contextmanager
def started(*command, cwd=None, **variables):
    inherited = {name: os.environ[name] for name in ("HOME", "APRIORI_CACHE") if name in os.environ}
    environment = inherited | {"PATH": PATH} | {name: str(value) for name, value in variables.items()}
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=cwd, env=environment, **output) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.terminate()
                # The BOINC client never ends if its output is closed first.
                process.stdout.read()


def finished(*command, **options):
    with started(*command, **options) as process:
        output, _ = process.communicate(timeout=PATIENCE_SECONDS)
    return process.returncode, output


@pytest.mark.parametrize(
    ("linter", "pattern"),
    [
        ("hadolint", "*/Dockerfile"),
        ("shellcheck", "*/*.sh"),
        ("check-jsonschema --builtin-schema vendor.compose-spec", "*/compose.yaml"),
    ],
)
def test_lint(linter, pattern):
    files = list(DOCKER.glob(pattern))
    status, output = finished(*linter.split(), *files)
    assert len(files) >= 2 and status == 0, output


def test_no_secret_has_a_default():
    text = "".join(path.read_text() for path in DOCKER.glob("*/compose.yaml"))
    secrets = re.findall(r"^ +\w*(?:PASSWORD|KEY): (.*)", text, re.MULTILINE)
    assert len(secrets) == 3 and all(re.fullmatch(r"\$\{\w+:\?.*\}", value) for value in secrets)


@pytest.mark.parametrize(
    ("script", "variables", "complaint"),
    [
        ("project", {}, "APRIORI_URL: is missing"),
        ("project", {"APRIORI_URL": "http://127.0.0.1/"}, "APRIORI_DATABASE: is missing"),
        ("project", {"APRIORI_URL": "u", "APRIORI_DATABASE": "d", "APRIORI_OPEN_SIGNUP": "0"}, "yes or no"),
        ("volunteer", {"APRIORI_URL": "127.0.0.1", "APRIORI_KEY": "k"}, "write https://HOST/"),
        ("volunteer", {"APRIORI_URL": "http://127.0.0.1/", "APRIORI_KEY": "<k>"}, "no account key"),
    ],
)
def test_a_wrong_setting_gets_one_line(tmp_path, script, variables, complaint):
    status, output = finished(DOCKER / script / "start.sh", cwd=tmp_path, **variables)
    assert status and complaint in output and output.count("\n") == 1 and not list(tmp_path.iterdir())


def test_a_volunteer_attaches_to_a_project_that_outlives_its_container(tmp_path, new_database):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, folder = f"http://127.0.0.1:{port}/", tmp_path / "project"
    settings = {"APRIORI_PROJECT": folder, "APRIORI_DATABASE": new_database(), "APRIORI_PORT": port}
    run = Commands(APRIORI_PROJECT=folder)

    def is_healthy():
        return finished(DOCKER / "project/health.sh", **settings)[0] == 0

    @contextmanager
    def serving(**more):
        command = (DOCKER / "project/start.sh", "--host", "127.0.0.1")
        with started(*command, APRIORI_URL=url, **settings, **more) as server:
            wait_until(lambda: server.poll() is not None or is_healthy())
            yield httpx.get(f"{url}get_project_config.php", trust_env=False).text
            server.terminate()
            assert server.wait(PATIENCE_SECONDS) == 0

    assert not is_healthy()
    with serving() as config:
        assert "account_creation_disabled" in config
        key = run("account", "add", "ada").stdout.strip()

    (home := tmp_path / "volunteer").mkdir()
    options = element("options", no_info_fetch=1, dont_contact_ref_site=1, skip_cpu_benchmarks=1)
    (home / "cc_config.xml").write_bytes(element("cc_config", options))
    command = (DOCKER / "volunteer/start.sh", "--no_gui_rpc", "--no_gpus", "--allow_multiple_clients")
    with (
        serving(APRIORI_OPEN_SIGNUP="yes") as config,
        started(*command, cwd=home, APRIORI_URL=url, APRIORI_KEY=key) as client,
    ):
        assert "account_creation_disabled" not in config
        assert any("Scheduler request completed" in line for line in client.stdout)
        assert key not in " ".join(psutil.Process(client.pid).cmdline())
    assert "never" not in next(line for line in run("account", "list").stdout.splitlines() if "ada" in line)
