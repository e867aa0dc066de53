"""What holds for the signing key on either grid."""

from pathlib import Path

from apriori_cli.doctor.findings import Finding, Findings, Level


def check_private_key(path: Path) -> Findings:
    if not path.exists():
        yield Finding(Level.OK, "the signing key is not on this server, so new apps must be signed elsewhere")
    elif path.stat().st_mode & 0o007 and path.parent.stat().st_mode & 0o001:
        yield Finding(Level.FAILED, f"other users can read the signing key; run `chmod 600 {path}`")
    else:
        yield Finding(Level.OK, "the signing key is on this server, closed to other users")
