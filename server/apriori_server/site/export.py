"""The statistics export, as db_dump writes it. It tells no more of a person than the leaderboard does."""

import gzip
import hashlib
import time
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Row
from starlette.exceptions import HTTPException
from starlette.responses import Response

from apriori_home.grid.protocol import element
from apriori_server.site.context import Site
from apriori_server.site.public import require_volunteers, sql
from apriori_server.site.routing import ANYONE, page
from apriori_server.site.visit import Visit

FILES = {
    "tables.xml": "When the export was made, and its totals",
    "user.gz": "Volunteers with credit",
    "host.gz": "Their computers, without their owners",
    "team.gz": "Empty: this project has no teams",
    "user_deleted.gz": "Those who have left or opted out, whose data should be erased",
}
_KEPT_LONGER = 20


def index(visit: Visit) -> Response:
    require_volunteers(visit)
    return visit.render("export.html", files=FILES)


def file(visit: Visit) -> Response:
    require_volunteers(visit)
    if (name := visit.request.path_params["name"]) not in FILES:
        raise HTTPException(404, "The export has no such file.")
    content = visit.site.cache.get("export", lambda: _export(visit.site), longer=_KEPT_LONGER)[name]
    return Response(content, media_type="application/gzip" if name.endswith(".gz") else "text/xml")


def _export(site: Site) -> dict[str, bytes]:
    with site.database.transaction() as connection:
        users = sql.volunteers(connection, by_recent=False, limit=None).all()
        hosts = sql.hosts(connection).all()
        gone = sql.unlisted_users(connection).scalars().all()
    now = int(time.time())

    def cpid(kind: str, number: int) -> str:
        """Sites that merge projects' statistics need one. This one links to no other project."""
        return hashlib.sha256(f"{site.project.id} {kind} {number}".encode()).hexdigest()[:32]

    def record(kind: str, row: Row[Any], **fields: object) -> bytes:
        return element(
            kind,
            id=row.id,
            **fields,
            create_time=int(row.created_at.timestamp()),
            total_credit=f"{row.credit:f}",
            expavg_credit=f"{row.recent_credit:f}",
            expavg_time=f"{now:f}",
        )

    tables = element(
        "tables",
        update_time=now,
        nusers_total=len(users),
        nteams_total=0,
        nhosts_total=len(hosts),
        nusers_deleted_total=len(gone),
        total_credit=f"{sum(user.credit for user in users):f}",
    )
    described_hosts = (
        record("host", host, os_name=host.platform, ncpus=host.cores, host_cpid=cpid("host", host.id))
        for host in hosts
    )
    return {
        "tables.xml": tables,
        "user.gz": _packed("users", (record("user", u, name=u.name, cpid=cpid("user", u.id)) for u in users)),
        "host.gz": _packed("hosts", described_hosts),
        "team.gz": _packed("teams", []),
        "user_deleted.gz": _packed("users", (element("user", id=n, cpid=cpid("user", n)) for n in gone)),
    }


def _packed(tag: str, records: Iterable[bytes]) -> bytes:
    head = f'<?xml version="1.0" encoding="utf-8"?>\n<{tag}>\n'.encode()
    return gzip.compress(b"".join([head, *records, f"</{tag}>\n".encode()]), compresslevel=6)


ROUTES = [page("/stats/", index, ANYONE), page("/stats/{name}", file, ANYONE)]
