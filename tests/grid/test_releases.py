"""Publishing the app, and which host is sent which version."""

from dataclasses import replace

import pytest

from apriori_cli.grid.jobs import submission
from apriori_client.bundle import build_release
from apriori_home.errors import AprioriError
from apriori_home.grid.apps import CUDA, LINUX, WINDOWS, AppFile
from apriori_home.grid.protocol import GPU_UNUSABLE, WORKER_PLATFORM, element
from apriori_server import signing
from grid.support import Commands, release_for


def card(**changes):
    fields = {"count": 1, "have_cuda": 1, "req_secs": 50_000, "req_instances": 1}
    fields |= {"major": 8, "minor": 6, "cudaVersion": 12040, "available_ram": 8e9}
    return element("coprocs", element("coproc_cuda", **fields | changes))


def sent(reply, field):
    return [result.findtext(field) for result in reply.iterfind("result")]


def test_a_new_release_leaves_running_jobs_their_own(bench, monkeypatch):
    bench.submit("old")
    assert bench.publish(release_for((LINUX, None), sources="newer")) == 101
    monkeypatch.setattr(submission, "source_hash", lambda: "newer")
    bench.submit("new")
    reply = bench.host().contact(wanted=2)
    assert sorted(sent(reply, "version_num")) == ["100", "101"] and len(reply.findall("app_version")) == 2
    names = [file.findtext("name") for file in reply.iterfind("file_info")]
    assert len(names) == len(set(names))


def test_a_platform_published_later_joins_running_jobs_of_the_same_sources_only(bench):
    bench.submit()
    bench.publish(release_for((WINDOWS, None), sources="other"))
    assert not sent(bench.host().contact(wanted=1, platform=WINDOWS), "platform")
    assert bench.publish(release_for((WINDOWS, None))) == 100
    assert sent(bench.host().contact(wanted=1, platform=WINDOWS), "platform") == [WINDOWS]


def test_other_files_for_a_published_version_get_a_new_number(bench, tmp_path):
    release = release_for((LINUX, None), (WINDOWS, None))
    assert bench.publish(release) == bench.publish(release) == 100
    (tmp_path / "mended").write_text("mended")
    mended = replace(release.versions[1], main_program=AppFile(tmp_path / "mended"))
    assert bench.publish(replace(release, versions=(mended,))) == 101
    assert bench.sql("SELECT count(*) FROM app_versions GROUP BY number") == [(2,), (2,)]


def test_a_job_whose_app_cannot_be_built_is_for_work_until_one_is_published(bench, monkeypatch, capsys):
    def offline():
        raise AprioriError("no network")

    monkeypatch.setattr(submission, "build_release", offline)
    bench.submit(workunits=2)
    assert "no network" in capsys.readouterr().err and not bench.host().fetch()
    assert bench.host(trusted=True).fetch(wanted=1, platform=WORKER_PLATFORM)
    bench.publish(build_release())
    assert bench.host().fetch()


def test_the_signing_key_can_stay_off_the_server(bench, tmp_path):
    run, built = Commands(APRIORI_PROJECT=bench.project.folder), tmp_path / "app"
    key = (bench.project.keys / signing.PRIVATE_KEY).rename(tmp_path / "elsewhere.pem")
    signing.create_keys(tmp_path)
    run("app", "build", built)
    assert "app sign" in run.error("app", "publish", built)
    assert "no signing key" in run.error("app", "sign", built, "--key", tmp_path)
    run("app", "sign", built, "--key", tmp_path / signing.PRIVATE_KEY)
    assert "this project's key" in run.error("app", "publish", built)
    assert not list(bench.project.downloads.iterdir())
    run("app", "sign", built, "--key", key)
    run("app", "publish", built)
    bench.submit()
    assert bench.host().fetch()
    next(built.glob("*/*.tgz")).write_bytes(b"cut short")
    assert "damaged" in run.error("app", "publish", built)


@pytest.fixture
def cuda_bench(bench):
    bench.publish(release_for((LINUX, None), (LINUX, CUDA.name)))
    bench.submit(workunits=12)
    return bench


def test_only_a_suitable_card_is_sent_the_cuda_version(cuda_bench):
    for flaw in ({"major": 5}, {"cudaVersion": 11080}, {"available_ram": 1e8}, {"have_cuda": 0}):
        assert sent(cuda_bench.host().contact(card(**flaw), wanted=1), "plan_class") == [None]
    reply = cuda_bench.host().contact(card(count=2), wanted=1)
    assert sent(reply, "plan_class") == ["cuda", "cuda", None]
    assert reply.findtext("app_version[plan_class='cuda']/coproc/type") == "NVIDIA"


def test_without_a_cuda_version_a_card_is_sent_nothing(bench):
    bench.submit()
    assert not bench.host().fetch(card(), wanted=0)


def report_from_card(host, task, exit_status=0, stderr="", **asked):
    del host.held[task.name]
    state = 3 if exit_status else 5
    result = element(
        "result", name=task.name, state=state, exit_status=exit_status, stderr_out=stderr or None
    )
    return host.fetch(result, card(**asked), wanted=0)


def test_a_card_that_has_proved_itself_gets_the_queue_of_many_cores(cuda_bench, monkeypatch):
    monkeypatch.setattr("apriori_server.builtin.dispatching.Allowance.per_core", lambda *_: 1800)
    cuda_bench.sql("UPDATE workunits SET seconds = 3600")
    host = cuda_bench.host()
    (trial,) = host.fetch(card(), wanted=0)
    assert not host.fetch(card(), wanted=0)
    assert len(report_from_card(host, trial)) == 8


@pytest.mark.parametrize(("exit_status", "stderr"), [(0, f"{GPU_UNUSABLE} why"), (1, ""), (201, "")])
def test_a_card_that_fails_rests_while_the_cores_work_on(cuda_bench, exit_status, stderr):
    host = cuda_bench.host()
    (trial,) = host.fetch(card(), wanted=0)
    assert not report_from_card(host, trial, exit_status, stderr)
    assert len(host.fetch(card(), wanted=2)) == 2
    cuda_bench.sql("UPDATE hosts SET gpu_failed_at = now() - interval '25 hours'")
    assert len(host.fetch(card(), wanted=0)) == 1
