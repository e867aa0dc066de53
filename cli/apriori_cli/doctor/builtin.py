"""The checks of a project on the built-in grid."""

from apriori_cli.doctor.findings import Finding, Findings, Level
from apriori_cli.doctor.keys import check_private_key
from apriori_cli.doctor.url import check_url
from apriori_cli.doctor.versions import check_versions
from apriori_cli.grid.session import Session
from apriori_home.errors import AprioriError
from apriori_home.grid.protocol import DOWNLOAD_PATH
from apriori_home.project import Project
from apriori_home.store.postgres.queries import Queries
from apriori_server import signing

sql = Queries("apriori_server.builtin")

_RESTORE_KEYS = "restore keys/ from a backup, for clients accept no other key than the first they saw"


def check_keys(project: Project) -> Findings:
    private_key = project.keys / signing.PRIVATE_KEY
    try:
        public_key = signing.public_key(project.keys)
        signature = signing.sign(private_key, b"") if private_key.exists() else None
        is_signed = signing.is_signed(public_key, b"", signature or "")
    except (AprioriError, ValueError):
        raise AprioriError(f"a key in {project.keys} is missing or damaged; {_RESTORE_KEYS}") from None
    if signature and not is_signed:
        raise AprioriError(f"the signing key does not belong to the public key; {_RESTORE_KEYS}")
    yield from check_private_key(private_key)


def check_apps(session: Session) -> Findings:
    def versions_of(number: int) -> list[str]:
        with session.database.transaction() as connection:
            versions = sql.versions_of(connection, number=number).all()
        for file in (file for version in versions for file in version.files):
            _check_file(session.project, file["name"], file["signature"])
        return [" ".join(filter(None, [version.platform, version.plan_class])) for version in versions]

    yield from check_versions(session, versions_of)


def check_site(project: Project, url: str | None) -> Findings:
    if url is None:
        yield Finding(Level.SKIPPED, "none is known; while `serve` runs, give its URL with --url")
        return
    own_file = next((f"{DOWNLOAD_PATH}/{path.name}" for path in project.downloads.glob("apriori_*")), None)
    yield from check_url(
        url, f"run `apriori-home serve --url {url}`, and point the name and proxy at it", own_file
    )


def _check_file(project: Project, name: str, signature: str) -> None:
    path = project.downloads / name
    remedy = "run `apriori-home app publish`, or restore download/ and keys/ from a backup"
    if not path.exists():
        raise AprioriError(f"{path} is missing; {remedy}")
    try:
        is_signed = signing.is_signed(signing.public_key(project.keys), path.read_bytes(), signature)
    except ValueError:
        is_signed = False
    if not is_signed:
        raise AprioriError(f"{path} does not match its signature; {remedy}")
