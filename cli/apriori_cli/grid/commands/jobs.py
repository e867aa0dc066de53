"""submit, status, manifest, cancel, delete and publish."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from apriori_cli.declaring import Argument, Option
from apriori_cli.grid.options import (
    DEFAULT_PROJECT,
    CountOnly,
    JobName,
    ProjectFolder,
    Workunits,
    WorkunitSeconds,
)
from apriori_cli.options import BASKETS, Destination, InputOptions, QuestionOptions
from apriori_home.errors import InputError


class Verify(StrEnum):
    SAMPLED = "sampled"
    FULL = "full"


Wait = Annotated[bool, Option(help="Show progress until the end; fail unless it is complete.")]


def submit(
    file: Annotated[Path, BASKETS],
    name: Annotated[str, Option(metavar="NAME", help="A name for the job, by which its result is found.")],
    question: QuestionOptions,
    reading: InputOptions,
    count: CountOnly = False,
    workunit_seconds: WorkunitSeconds = None,
    workunits: Workunits = None,
    deadline_hours: Annotated[
        float, Option(metavar="H", help="After this long, a volunteer's task goes to another.")
    ] = 24,
    public: Annotated[
        bool, Option(help="Also send its data to strangers who signed up by themselves.")
    ] = False,
    verify: Annotated[Verify, Option(help="full has trusted hosts mine everything again.")] = Verify.SAMPLED,
    audit_percent: Annotated[
        float | None,
        Option(metavar="P", help="How much of a proven host's work is mined again; 4 by default."),
    ] = None,
    wait: Wait = False,
    project: ProjectFolder = DEFAULT_PROJECT,
) -> None:
    """Give the project a job: store the data and cut the search into workunits."""
    from apriori_cli.grid.jobs.submission import submit_job
    from apriori_cli.grid.jobs.watching import require_complete, watch
    from apriori_cli.grid.session import open_session
    from apriori_workgen.submitting import USUAL_AUDIT_RATE, Order, refuse_taken_name

    if verify is Verify.FULL and audit_percent is not None:
        raise InputError("--verify full audits everything; leave out --audit-percent")
    usual_rate = 1 if verify is Verify.FULL else USUAL_AUDIT_RATE
    audit_rate = usual_rate if audit_percent is None else audit_percent / 100
    order = Order(name, not count, workunit_seconds, workunits, deadline_hours, public, audit_rate)
    asked = question.question()
    with open_session(project) as session:
        refuse_taken_name(session.database, name)
        submit_job(session, reading.read(file), asked, order, file)
        if wait:
            require_complete(watch(session, name))


def status(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="By default, every job.")] = None,
    wait: Wait = False,
    project: ProjectFolder = DEFAULT_PROJECT,
) -> None:
    """Show how far jobs are, and what they are waiting for."""
    from apriori_cli.grid.jobs.watching import describe, require_complete, watch
    from apriori_cli.grid.session import open_session, say

    with open_session(project) as session:
        watched = watch(session, name) if wait else []
        jobs = session.statuses(name)
    if not jobs:
        say("This project has no jobs: `apriori-home submit` gives it one.")
    for job in jobs:
        print(describe(job))
    require_complete(watched)


def manifest(name: JobName, written: Destination, project: ProjectFolder = DEFAULT_PROJECT) -> None:
    """Write what it takes to cite a complete job: data, question, versions, audits and result digest."""
    from apriori_cli.grid.session import open_session
    from apriori_home.patterns.destination import opened
    from apriori_home.store import manifest

    with open_session(project) as session, opened(written.output) as file:
        file.write(json.dumps(manifest.manifest(session.database, name), indent=2).encode() + b"\n")


def cancel(name: JobName, project: ProjectFolder = DEFAULT_PROJECT) -> None:
    """Stop a running job and discard what it has found."""
    from apriori_cli.grid.session import open_session, say
    from apriori_home.store.jobs.lifecycle import cancel_job

    with open_session(project) as session:
        cancel_job(session.database, session.grid, name)
        session.pass_on_cancellations()
    say(f"Cancelled {name}.")


def delete(name: JobName, project: ProjectFolder = DEFAULT_PROJECT) -> None:
    """Remove a job with its data and its result, cancelling it if it runs."""
    from apriori_cli.grid.session import open_session, say
    from apriori_home.store.jobs.lifecycle import delete_job

    with open_session(project) as session:
        delete_job(session.database, session.grid, name)
        session.pass_on_cancellations()
    say(f"Deleted {name}.")


def publish(
    name: JobName,
    undo: Annotated[bool, Option(help="Make it private again.")] = False,
    project: ProjectFolder = DEFAULT_PROJECT,
) -> None:
    """Let anyone see a job on the site: its name, question, labels and results."""
    from apriori_cli.grid.session import open_session, say
    from apriori_home.store.jobs.lifecycle import set_published

    with open_session(project) as session:
        set_published(session.database, name, not undo)
    say(f"{'Only analysts and operators' if undo else 'Anyone who can reach the site'} can now see {name}.")
