"""A person's own pages: credit, hosts, tasks and settings."""

from collections.abc import Awaitable, Callable
from typing import Any

from sqlalchemy import Connection, Row
from starlette.responses import Response

from apriori_home.errors import InputError
from apriori_home.store.postgres.queries import Queries
from apriori_server import accounts
from apriori_server.roles import Role
from apriori_server.site import sessions
from apriori_server.site.entering import new_password_hash
from apriori_server.site.routing import action, page
from apriori_server.site.visit import Visit

sql = Queries("apriori_server.site", "account.sql")

Step = Callable[[Connection, Row[Any], str], Response]


def overview(visit: Visit) -> Response:
    hosts = visit.page_of(sql.hosts, account_id=visit.visitor.account_id)
    return visit.render("account.html", account=_account(visit), hosts=hosts)


def tasks(visit: Visit) -> Response:
    only_failed = "failed" in visit.query
    found = visit.page_of(sql.tasks, account_id=visit.visitor.account_id, only_failed=only_failed)
    return visit.render("account_tasks.html", account=_account(visit), tasks=found, only_failed=only_failed)


def settings(visit: Visit, error: InputError | None = None) -> Response:
    status = 400 if error else 200
    return visit.render("account_settings.html", status, account=_account(visit), error=error and str(error))


def save_profile(visit: Visit) -> Response:
    account_id, display_name = _account(visit).id, visit.form.get("display_name", "").strip()
    try:
        with visit.database.transaction() as connection:
            accounts.set_profile(connection, account_id, display_name, listed="listed" in visit.form)
    except InputError as error:
        return settings(visit, error)
    return visit.redirect("account/settings", saved="profile")


def show_key(visit: Visit) -> Awaitable[Response]:
    return _confirmed(
        visit, lambda _, account, key: visit.render("account_key.html", account=account, key=key)
    )


def change_password(visit: Visit) -> Awaitable[Response]:
    def change(connection: Connection, account: Row[Any], _: str) -> Response:
        if account.password_salt is None:
            raise InputError("this account has a key, and no password")
        accounts.set_password(connection, account.id, new_password_hash(visit, account.name))
        visit.token = sessions.start_session(connection, account.id)
        return visit.redirect("account/settings", saved="password")

    return _confirmed(visit, change)


def delete(visit: Visit) -> Awaitable[Response]:
    def erase(connection: Connection, account: Row[Any], _: str) -> Response:
        accounts.delete_account(connection, account.name)
        visit.token = None
        return visit.redirect(deleted=1)

    return _confirmed(visit, erase)


def _confirmed(visit: Visit, step: Step) -> Awaitable[Response]:
    """Takes the step if the form has the account's password, or its key where it has none."""
    account, secret = _account(visit), visit.form.get("current", "")

    def check() -> Response:
        try:
            with visit.database.transaction() as connection:
                word, key = "key", secret.strip()
                if account.password_salt is not None:
                    password_hash = accounts.hash_password(account.name, secret)
                    word, key = "password", accounts.candidate_key(connection, account.name, password_hash)
                owner = accounts.account_of_key(connection, key)
                if owner is None or owner.id != account.id:
                    raise InputError(f"that is not your {word}, so nothing was changed")
                return step(connection, account, key)
        except InputError as error:
            return settings(visit, error)

    return visit.site.throttle.log_in(visit.request, account.name, check)


def _account(visit: Visit) -> Row[Any]:
    with visit.database.transaction() as connection:
        return sql.account(connection, account_id=visit.visitor.account_id).one()


ROUTES = [
    page("/account", overview, Role.VOLUNTEER),
    page("/account/tasks", tasks, Role.VOLUNTEER),
    page("/account/settings", settings, Role.VOLUNTEER),
    action("/account/profile", save_profile, Role.VOLUNTEER),
    action("/account/key", show_key, Role.VOLUNTEER),
    action("/account/password", change_password, Role.VOLUNTEER),
    action("/account/delete", delete, Role.VOLUNTEER),
]
