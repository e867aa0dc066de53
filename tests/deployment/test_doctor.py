import shutil
import socket
from types import SimpleNamespace

import pytest

from apriori_cli.doctor.checkup import check_up
from apriori_cli.grid.session import create_project
from apriori_client.bundle import source_hash
from apriori_home.grid.apps import Release
from apriori_server import signing
from apriori_server.listening import listening
from apriori_server.settings import Settings
from apriori_server.web import build_site
from grid.support import Commands
from stock.stand_in import made_release


@pytest.fixture
def published(bench, tmp_path):
    with bench.database.transaction() as connection:
        bench.grid.publish_app(connection, made_release(tmp_path, source_hash()))
    return bench.project


def verdict(project, subject, url=None):
    findings = [finding for about, finding in check_up(project.folder, url) if about == subject]
    return "\n".join(f"{level} {text}" for level, text in findings)


def test_a_sound_project_passes_every_check(published, bench):
    published.served_at(str(bench.http.base_url))
    lines = Commands(APRIORI_PROJECT=published.folder)("doctor").stdout.splitlines()
    subjects = [line[8:].partition(":")[0] for line in lines]
    assert subjects == ["database", "keys", "app versions", "public URL", "disk"]
    assert all(line.startswith("ok") for line in lines[:3]) and "only to this machine" in lines[3]


def test_the_other_checks_run_while_the_database_is_down(project, tmp_path):
    settings = project.folder / "project.json"
    settings.write_text(settings.read_text().replace("host=", f"password=secret&host={tmp_path}"))
    report = Commands(APRIORI_PROJECT=project.folder)("doctor", status=1).stdout
    assert report.startswith("FAILED  database: the database is not available")
    assert "ok      keys" in report and "skipped app versions" in report and "secret" not in report


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("UPDATE project SET id = 'another'", "belongs to another project"),
        ("UPDATE alembic_version SET version_num = '0001'", "apriori-home init"),
        ("ALTER DATABASE {} SET synchronous_commit = off", "turn on fsync"),
        ("ALTER DATABASE {} SET default_transaction_read_only = on", "read-only"),
    ],
)
def test_an_unfit_database(bench, statement, words):
    bench.sql(statement.format(bench.database.parameters()["dbname"]))
    found = verdict(bench.project, "database")
    assert found.startswith("FAILED") and words in found


def test_keys(project, tmp_path):
    key = project.keys / signing.PRIVATE_KEY
    project.keys.chmod(0o755)
    key.chmod(0o644)
    assert "chmod 600" in verdict(project, "keys")
    signing.create_keys(tmp_path)
    shutil.copy(tmp_path / signing.PRIVATE_KEY, key)
    assert "FAILED the signing key does not belong" in verdict(project, "keys")
    key.unlink()
    assert verdict(project, "keys").startswith("ok")
    (project.keys / "code_sign_public.txt").write_text("damaged")
    assert "restore keys/" in verdict(project, "keys")


def test_app_files_that_hosts_would_refuse(published):
    file = next(published.downloads.glob("apriori_main_*"))
    file.write_text("damaged")
    assert f"FAILED {file} does not match its signature" in verdict(published, "app versions")
    file.unlink()
    assert f"FAILED {file} is missing" in verdict(published, "app versions")


def test_a_job_that_only_work_can_do(bench, monkeypatch):
    monkeypatch.setattr("apriori_cli.grid.jobs.submission.build_release", lambda: Release(source_hash(), ()))
    assert verdict(bench.project, "app versions").startswith("warning the installed version is not published")
    bench.submit()
    assert "FAILED running jobs need release 100" in verdict(bench.project, "app versions")


def test_urls_that_would_not_reach_this_project(published, bench, tmp_path, new_database):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "does not answer" in verdict(
            published, "public URL", f"http://127.0.0.1:{deaf.getsockname()[1]}"
        )
    assert "status 404" in verdict(published, "public URL", f"{bench.http.base_url}wrong/")
    other = create_project(tmp_path / "other", new_database())
    with other.database() as database:
        for settings, words in [
            (Settings(), "another project"),
            (Settings("https://example.org/"), "calls itself https://example.org/"),
        ]:
            with listening(build_site(other, database, settings, lambda: None), "127.0.0.1", 0) as url:
                found = verdict(published, "public URL", url)
            assert found.startswith("FAILED") and words in found


@pytest.mark.parametrize(
    ("free", "level"), [(10**6, "FAILED only 1 MB"), (5 * 10**9, "warning"), (10**11, "ok")]
)
def test_disk(project, monkeypatch, free, level):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    assert verdict(project, "disk").startswith(level)
