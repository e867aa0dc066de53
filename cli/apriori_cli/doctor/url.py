"""Does a BOINC client find the project at its URL?"""

import re
from urllib.parse import urlsplit

import httpx

from apriori_cli.doctor.findings import Finding, Findings, Level
from apriori_home.errors import AprioriError
from apriori_home.grid.protocol import LOOPBACK_HOSTS

_SECONDS = 15


def check_url(url: str, remedy: str, own_file: str | None = None) -> Findings:
    """`remedy` is how to serve that URL. `own_file` is the path of a download that only this project has."""
    url = url.rstrip("/") + "/"
    if "<scheduler>" not in _ask("GET", url, remedy).text:
        raise AprioriError(f"the page at {url} names no BOINC scheduler; {remedy}")
    named = re.search(r"<master_url>(.*?)<", _ask("GET", f"{url}get_project_config.php", remedy).text)
    if named is None or named[1] != url:
        raise AprioriError(f"the site at {url} calls itself {named[1] if named else 'nothing'}; {remedy}")
    if own_file is not None:
        _ask("HEAD", f"{url}{own_file}", f"if another project answers there, stop it, then {remedy}")
    address = urlsplit(url)
    if address.hostname in LOOPBACK_HOSTS:
        yield Finding(Level.WARNING, f"{url} answers, but only to this machine; give volunteers a host name")
    elif address.scheme != "https":
        yield Finding(Level.WARNING, f"{url} answers, but unencrypted; put an HTTPS proxy before it")
    else:
        yield Finding(Level.OK, f"{url} answers, with a valid certificate")


def _ask(method: str, url: str, remedy: str) -> httpx.Response:
    try:
        # Past any proxy of this machine's, as a volunteer would come.
        with httpx.Client(transport=httpx.HTTPTransport(), timeout=_SECONDS, trust_env=False) as client:
            response = client.request(method, url)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        if "CERTIFICATE" in str(error):
            remedy = "give the proxy a valid certificate for that name"
        raise AprioriError(f"{url} does not answer ({error}); {remedy}") from None
    if response.status_code != httpx.codes.OK:
        raise AprioriError(f"{url} answers with status {response.status_code}; {remedy}")
    return response
