"""What every analysts' page starts from: the guard, a complete job, and the visitor's allowance."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from sqlalchemy import Row
from starlette.exceptions import HTTPException
from starlette.responses import Response

from apriori_home.store.jobs.lifecycle import JobState
from apriori_home.store.results.api import Results
from apriori_home.store.results.job import Job
from apriori_server.site.analysis.items import Catalogue, Choice
from apriori_server.site.analysis.limits import Audience, Impatient
from apriori_server.site.analysis.making import RuleMaker
from apriori_server.site.context import Site
from apriori_server.site.visit import Visit

T = TypeVar("T")


@dataclass(frozen=True)
class Shared:
    """By all visits to one site."""

    staff: Audience = field(default_factory=Audience.staff)
    public: Audience = field(default_factory=Audience.public)
    maker: RuleMaker = field(default_factory=RuleMaker)


_shared: WeakKeyDictionary[Site, Shared] = WeakKeyDictionary()
_sharing = threading.Lock()


@dataclass(frozen=True)
class Desk:
    visit: Visit
    row: Row[Any]  # of `jobs`
    database: Impatient
    job: Job
    audience: Audience
    maker: RuleMaker

    def cached(self, compute: Callable[[], T], *key: object) -> T:
        return self.visit.site.cached_for(self.row, repr(("analysis", *key)), compute)

    @property
    def catalogue(self) -> Catalogue:
        return self.cached(lambda: Catalogue(self.job.labels()), "labels")

    @cached_property
    def choice(self) -> Choice:
        typed = self.visit.query.getlist("item")
        return self.catalogue.choose(typed) if typed else Choice([], {})

    def link(self, page: str, /, **query: object) -> str:
        return self.visit.link(f"jobs/{self.row.id}/{page}", **query)

    def option(self, name: str, known: dict[str, str]) -> str:
        """The first is the default."""
        value = self.visit.query.get(name) or next(iter(known))
        if value not in known:
            raise HTTPException(400, f"The parameter {name} must be one of {', '.join(known)}.")
        return value

    def render(self, template: str, status: int = 200, /, **context: object) -> Response:
        return self.visit.render(f"analysis/{template}", status, job=self.row, desk=self, **context)


def at_desk(handler: Callable[[Desk], Response], *, downloads: bool = False) -> Callable[[Visit], Response]:
    def guarded(visit: Visit) -> Response:
        row = visit.job()
        if row.state != JobState.COMPLETE:
            return visit.render("analysis/no_result.html", 409, job=row)
        with _sharing:
            shared = _shared.setdefault(visit.site, Shared())
        audience = shared.staff if visit.visitor.is_staff else shared.public
        allowance = audience.downloads if downloads else audience.pages
        with allowance.budget.spending():
            database = Impatient(visit.database, allowance.statement_seconds)
            job = Results(database).job(row.name)
            if job.id != row.id:
                raise HTTPException(404, "This job has just been deleted.")
            return handler(Desk(visit, row, database, job, audience, shared.maker))

    return guarded
