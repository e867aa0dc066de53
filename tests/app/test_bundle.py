"""What a host downloads, and how it is unpacked."""

import os
import shutil
import tarfile
from xml.etree import ElementTree

import pytest

from apriori_client.bundle import build_release
from apriori_client.main import UNDER_BOINC_WRAPPER
from apriori_home.errors import InputError
from apriori_home.native.levels import best_level, levels
from grid.support import PATIENCE_SECONDS, made_baskets


def files_under(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_the_download_is_small_and_tells_nothing_of_its_builder(slot):
    assert sum(path.stat().st_size for path in slot.project.iterdir()) <= 40e6
    cache = os.fsencode(build_release().versions[0].main_program.path.parents[1])
    for path in slot.project.glob("*.tgz"):
        with tarfile.open(path) as archive:
            assert not [m.name for m in archive if m.isfile() and cache in archive.extractfile(m).read()]


def test_tasks_that_start_together_unpack_once_and_write_nowhere_else(new_slot, tmp_path):
    slots = [new_slot(f"slot{number}") for number in range(4)]
    slots[0].give(min_count=6)
    for slot in slots:
        (slot.folder / "result").unlink()
        (slot.folder / "tar").write_text(
            f'#!/bin/sh\necho >>../project/runs\nexec {shutil.which("tar")} "$@"'
        )
        (slot.folder / "tar").chmod(0o755)
    assert [task.wait(PATIENCE_SECONDS) for task in [slot.start() for slot in slots]] == [0] * 4
    project = slots[0].project
    assert (project / "runs").read_text() == "\n" * len(list(project.glob("*.tgz")))
    before = files_under(project)
    slots[0].run()
    assert files_under(project) == before
    assert set(tmp_path.iterdir()) == {project, *(slot.folder for slot in slots)}


def test_what_kills_and_old_versions_left_behind_is_removed(slot):
    slot.give(min_count=6)
    archive = next(slot.project.glob("apriori_python_*"))
    leftovers = [slot.project / f"{archive.name}.draft1", slot.project / "apriori_code_old.tgz.d"]
    for folder in leftovers:
        (folder / "half").mkdir(parents=True)
    slot.run()
    assert slot.has_true_result() and not any(folder.exists() for folder in leftovers)


@pytest.mark.parametrize("settled", [False, True])
def test_a_reboot_makes_it_unpack_again_only_what_was_fresh(slot, settled):
    slot.give(min_count=6)
    slot.run()
    (mark,) = slot.project.glob("apriori_code_*/boot-*")
    if settled:
        os.utime(mark, (0, 0))
        slot.run()
    earlier_boot = mark.rename(mark.with_name("boot-earlier"))
    slot.run()
    assert earlier_boot.exists() == settled


def test_a_host_that_cannot_unpack_tells_the_volunteer_and_tries_later(slot):
    archive = next(slot.project.glob("apriori_python_*"))
    archive.write_bytes(archive.read_bytes()[:100_000])
    slot.run(UNDER_BOINC_WRAPPER, status=1)
    slot.run()
    assert "disk space" in (slot.folder / "boinc_temporary_exit").read_text().splitlines()[1]
    assert not [path for path in slot.project.iterdir() if path.is_dir()]


def test_each_level_of_processor_gets_its_own_code_and_the_same_result(slot):
    slot.give(baskets=made_baskets(baskets=700, items=70, density=0.25), min_count=8, target="closed")
    slot.run()
    (libraries,) = slot.project.glob("*.d/apriori_home/native/libraries")
    usable, hidden = levels()[levels().index(best_level()) :], []
    for level, weaker in zip(usable, [*usable[1:], None], strict=True):
        slot.environment["NPY_DISABLE_CPU_FEATURES"] = " ".join(hidden)
        slot.run()
        assert slot.has_true_result()
        (libraries / level.library).unlink()
        if weaker:
            hidden += [name for name in level.needs if name not in weaker.needs][:1]


def test_under_boincs_wrapper_its_job_names_the_launcher(tmp_path):
    wrapper = tmp_path / "wrapper"
    wrapper.write_bytes(b"an archive")
    with pytest.raises(InputError, match="not BOINC's wrapper"):
        build_release(boinc_wrapper=wrapper)
    wrapper.write_bytes(b"reads job_desc")
    (version,) = build_release(boinc_wrapper=wrapper).versions
    linked = {file.open_name: file.path for file in version.other_files}
    application = ElementTree.parse(linked["job.xml"]).findtext("task/application")
    assert linked[application] == build_release().versions[0].main_program.path
    assert version.under_boinc_wrapper and version.main_program.path.read_bytes() == wrapper.read_bytes()
