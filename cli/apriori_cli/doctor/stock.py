"""The checks of a project on the stock BOINC server."""

from pathlib import Path

from apriori_cli.doctor.findings import Finding, Findings, Level
from apriori_cli.doctor.keys import check_private_key
from apriori_cli.doctor.url import check_url
from apriori_cli.doctor.versions import check_versions
from apriori_cli.grid.session import Session
from apriori_home.errors import AprioriError
from apriori_server.stock import installing
from apriori_server.stock.folder import StockFolder
from apriori_server.stock.ledger import Ledger
from apriori_server.stock.releases import Releases


def check_server(stock: StockFolder) -> Findings:
    install = f"run `apriori-home stock install {stock.root}`"
    faults = []
    if Ledger(stock).oldest_version_sent() is None:
        faults.append(f"its database does not know the app; {install}")
    if unsafe := installing.unsafe_settings(stock):
        faults.append(f"config.xml has an unsafe {' and '.join(unsafe)}; {install}")
    if not installing.scripts_start(stock):
        faults.append(f"the scripts in its bin/ do not start; {install}")
    if stopped := installing.stopped_daemons(stock):
        faults.append(f"these daemons do not run: {', '.join(stopped)}; run {stock.root}/bin/start")
    yield from (Finding(Level.FAILED, fault) for fault in faults)
    if not faults:
        yield Finding(Level.OK, "its database answers, its settings are safe, and its daemons run")


def check_keys(stock: StockFolder) -> Findings:
    folder = Path(stock.setting("key_dir"))
    for name in ("code_sign_public", "upload_private", "upload_public"):
        if not (folder / name).exists():
            raise AprioriError(f"{folder / name} is missing; restore it from a backup")
    yield from check_private_key(folder / "code_sign_private")


def check_apps(stock: StockFolder, session: Session) -> Findings:
    releases = Releases(stock)

    def versions_of(number: int) -> list[str]:
        for source, download in releases.files(number):
            if not download.exists() or download.read_bytes() != source.read_bytes():
                raise AprioriError(f"{download} is missing or damaged; copy {source} there")
        return releases.offered().get(number, [])

    yield from check_versions(session, versions_of)


def check_master_url(stock: StockFolder, url: str | None) -> Findings:
    remedy = "start the web server, and check it against master_url in config.xml"
    yield from check_url(url or stock.setting("master_url"), remedy)
