"""Project folders and their databases."""

import os
import shutil
import stat

import psutil
import pytest

import apriori_home as ah
from apriori_home.errors import AprioriError, InputError
from apriori_home.project import Project
from apriori_home.store.postgres.database import DatabaseUnavailableError
from grid.support import is_gone, processes_in, rows, wait_until


def answer(database, statement="SELECT count(*) FROM jobs"):
    return rows(database, statement)[0][0]


def test_a_private_database_runs_only_while_it_is_used_and_on_no_port(folder):
    project = Project.create(folder / "project")
    assert not processes_in(folder)
    with project.database() as first:
        with project.database() as second:
            assert answer(second, "SHOW listen_addresses") == ""
        assert answer(first) == 0
    assert not processes_in(folder)
    for private in ("project.json", "keys", "download", "postgres"):
        assert stat.S_IMODE((project.folder / private).stat().st_mode) & 0o077 == 0


def test_a_private_database_comes_back_after_a_crash(folder):
    with Project.create(folder / "project").database() as database:
        killed = [process for process in processes_in(folder) if process.name() == "postgres"]
        for process in killed:
            process.kill()
        wait_until(lambda: all(map(is_gone, killed)) and not any(map(psutil.Process.is_running, killed)))
        with pytest.raises(DatabaseUnavailableError):
            answer(database)
        assert answer(database) == 0


def test_a_long_odd_path_in_a_closed_folder_works(folder):
    closed = folder / "closed"
    closed.mkdir(mode=0o700)
    project = Project.create(closed / ("it's a, $long é name " * 6))
    try:
        assert project.cluster_folder.is_symlink() == (os.geteuid() == 0)
        with project.database() as database:
            assert answer(database) == 0
    finally:
        shutil.rmtree(project.cluster_folder.resolve())


def test_a_long_odd_path_gets_a_socket_elsewhere(folder):
    with Project.create(folder / ("it's a, $long é name " * 6)).database() as database:
        sockets = answer(database, "SHOW unix_socket_directories")
        assert not sockets.startswith(str(folder))
    assert not os.path.lexists(sockets)


def test_init_again_keeps_the_project(project, new_database):
    assert Project.create(project.folder) == project
    with pytest.raises(InputError, match="already has a database"):
        Project.create(project.folder, new_database())


def test_two_projects_cannot_share_a_database(project, tmp_path):
    with pytest.raises(InputError, match="another project"):
        Project.create(tmp_path / "second", project.database_url)
    with pytest.raises(InputError, match="not a project"):
        Project.open(tmp_path / "second")


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "keys.txt").touch()
    with pytest.raises(InputError, match="not empty"):
        Project.create(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["keys.txt"]


def test_a_database_of_no_project_or_another_version_is_refused(project, new_database):
    with pytest.raises(InputError, match="holds no project"):
        ah.connect(new_database())
    with project.database() as database:
        answer(database, "UPDATE alembic_version SET version_num = '9999' RETURNING 1")
    with pytest.raises(AprioriError, match="another version"):
        project.database()
    with pytest.raises(AprioriError, match="newer"):
        Project.create(project.folder)
