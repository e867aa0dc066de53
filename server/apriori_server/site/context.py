"""What all pages share."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from anyio import CapacityLimiter
from sqlalchemy import Row

from apriori_home.project import Project
from apriori_home.store.postgres.database import Database
from apriori_home.store.postgres.queries import Rows
from apriori_server.grids import grid_of
from apriori_server.monitoring import Monitor
from apriori_server.settings import Settings
from apriori_server.site.cache import Cache
from apriori_server.stock.grid import StockGrid
from apriori_server.throttle import Throttle

T = TypeVar("T")

_THREADS = 4
_ENDED_KEPT_LONGER = 200


class Site:
    def __init__(
        self, project: Project, database: Database, settings: Settings, throttle: Throttle, monitor: Monitor
    ) -> None:
        self.project = project
        self.database = database
        self.settings = settings
        self.throttle = throttle
        self.monitor = monitor
        self.grid = grid_of(project)
        self.cache = Cache(settings.cache_seconds)
        # Threads of their own: pages cannot crowd out the scheduler, nor the public the staff.
        self.public_threads = CapacityLimiter(_THREADS)
        self.staff_threads = CapacityLimiter(_THREADS)

    def cached_rows(self, statement: Callable[..., Rows], **parameters: Hashable) -> Sequence[Row[Any]]:
        def run() -> Sequence[Row[Any]]:
            with self.database.transaction() as connection:
                return statement(connection, **parameters).all()

        return self.cache.get((statement, *parameters.items()), run)

    def cached_for(self, job: Row[Any], what: str, compute: Callable[[], T]) -> T:
        """What is known of a job changes no more once it has ended, unless it runs again."""
        longer = _ENDED_KEPT_LONGER if job.finished_at else 1
        return self.cache.get((what, job.id, job.finished_at), compute, longer=longer)

    @property
    def has_volunteers(self) -> bool:
        """On the stock grid they belong to the stock server's site."""
        return self.project.stock_folder is None

    @property
    def sign_up_is_open(self) -> bool:
        return self.settings.open_sign_up and self.has_volunteers

    @property
    def stock_url(self) -> str | None:
        return self.grid.stock.setting("master_url") if isinstance(self.grid, StockGrid) else None
