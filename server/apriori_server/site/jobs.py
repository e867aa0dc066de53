"""The list of jobs, each job's overview, and what an operator can do to one."""

from functools import partial

from starlette.responses import Response

from apriori_home.store.jobs.lifecycle import JobState, cancel_job, set_published
from apriori_server.roles import Role
from apriori_server.site.progress import progress, sql
from apriori_server.site.routing import ANYONE, action, page
from apriori_server.site.search_space import search_space
from apriori_server.site.visit import Visit


def jobs(visit: Visit) -> Response:
    found = visit.page_of(sql.jobs, all=visit.visitor.is_staff)
    running = {job.id: progress(visit.site, job) for job in found.rows if job.state == JobState.RUNNING}
    return visit.render("jobs.html", jobs=found, running=running)


def overview(visit: Visit) -> Response:
    job = visit.job()
    is_searched = not job.estimated and job.state in (JobState.RUNNING, JobState.COMPLETE)
    cells = search_space(visit.site, job) if is_searched else None
    return visit.render("job_overview.html", job=job, progress=progress(visit.site, job), cells=cells)


def confirm(template: str, visit: Visit) -> Response:
    return visit.render(template, job=visit.job())


def cancel(visit: Visit) -> Response:
    job = visit.job()
    cancel_job(visit.database, visit.site.grid, job.name)
    return visit.redirect(f"jobs/{job.id}")


def publish(published: bool, visit: Visit) -> Response:
    job = visit.job()
    set_published(visit.database, job.name, published)
    return visit.redirect(f"jobs/{job.id}")


ROUTES = [
    page("/jobs", jobs, ANYONE),
    page("/jobs/{job_id:int}", overview, ANYONE),
    page("/jobs/{job_id:int}/cancel", partial(confirm, "job_cancel.html"), Role.OPERATOR),
    action("/jobs/{job_id:int}/cancel", cancel, Role.OPERATOR),
    page("/jobs/{job_id:int}/publish", partial(confirm, "job_publish.html"), Role.OPERATOR),
    action("/jobs/{job_id:int}/publish", partial(publish, True), Role.OPERATOR),
    action("/jobs/{job_id:int}/unpublish", partial(publish, False), Role.OPERATOR),
]
