"""The operator's view of the grid: hosts, errors, audits, convictions and people."""

from collections.abc import Callable
from functools import partial

from starlette.exceptions import HTTPException
from starlette.responses import Response

from apriori_home.store.postgres.queries import Queries, Rows
from apriori_server import accounts, invitations
from apriori_server.roles import Role
from apriori_server.site import account
from apriori_server.site.paging import fetch_page
from apriori_server.site.routing import action, page
from apriori_server.site.visit import Visit

sql = Queries("apriori_server.site", "grid.sql")


def listing(template: str, statement: Callable[..., Rows], visit: Visit, **parameters: object) -> Response:
    return visit.render(template, page=visit.page_of(statement, **parameters))


def people(visit: Visit) -> Response:
    with visit.database.transaction() as connection:
        found = fetch_page(visit.page_number, partial(accounts.list_accounts, connection))
    return visit.render("grid_people.html", page=found, standing=accounts.standing)


def open_invitations(visit: Visit, link: str | None = None) -> Response:
    with visit.database.transaction() as connection:
        found = invitations.open_invitations(connection)
    return visit.render("grid_invitations.html", invitations=found, roles=_roles(visit), link=link)


def invite(visit: Visit) -> Response:
    if (role := visit.form.get("role", "")) not in _roles(visit):
        raise HTTPException(400, f"Choose one of these roles: {', '.join(_roles(visit))}.")
    with visit.database.transaction() as connection:
        link = invitations.invite(connection, visit.url, Role(role), made_by=visit.visitor.account_id)
    return open_invitations(visit, link)


def withdraw(visit: Visit) -> Response:
    with visit.database.transaction() as connection:
        invitations.withdraw(connection, visit.request.path_params["invitation_id"])
    return visit.redirect("grid/invitations")


def _roles(visit: Visit) -> dict[str, str]:
    return {role: role.title() for role in Role if visit.site.has_volunteers or role != Role.VOLUNTEER}


ROUTES = [
    page("/grid", partial(listing, "grid_hosts.html", account.sql.hosts, account_id=None), Role.OPERATOR),
    page("/grid/errors", partial(listing, "grid_errors.html", sql.errors), Role.OPERATOR),
    page("/grid/audits", partial(listing, "grid_audits.html", sql.audits), Role.OPERATOR),
    page("/grid/convictions", partial(listing, "grid_convictions.html", sql.convictions), Role.OPERATOR),
    page("/grid/people", people, Role.OPERATOR),
    page("/grid/invitations", open_invitations, Role.OPERATOR),
    action("/grid/invitations", invite, Role.OPERATOR),
    action("/grid/invitations/{invitation_id:int}/withdraw", withdraw, Role.OPERATOR),
]
