"""On what a job's result rests."""

from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import Row

from apriori_home.wording import counted


@dataclass(frozen=True)
class Verification:
    audit_rate: float
    unaudited: bool  # it was submitted to a version that neither recounted nor audited
    listing: bool
    by_trusted: int  # workunits
    by_volunteers: int
    withdrawn: int
    audits_passed: int
    audits_failed: int
    audited_share: float  # of the volunteers' workunits, by estimated cost

    @classmethod
    def of(cls, progress: Row[Any]) -> "Verification":
        return cls(*(getattr(progress, field.name) for field in fields(cls)))

    @property
    def mode(self) -> str:
        if self.unaudited:
            return "agreement"
        return "full" if self.audit_rate == 1 else "sampled"

    def __str__(self) -> str:
        failed = f" and {self.audits_failed:,} failed" if self.audits_failed else ""
        share = "" if self.mode == "full" else f" ({min(self.audited_share, 1):.1%} of their work)"
        audits = f"{counted(self.audits_passed, 'audit')} passed{failed}{share}"
        parts = [
            self.by_trusted and f"{counted(self.by_trusted, 'workunit')} mined by trusted hosts",
            self.by_volunteers and f"{counted(self.by_volunteers, 'workunit')} on which volunteers agree",
            self.by_volunteers and self.listing and not self.unaudited and "samples recounted",
            (self.by_volunteers or self.audits_failed) and audits,
            self.withdrawn and f"{self.withdrawn:,} withdrawn, since a volunteer was caught lying",
        ]
        return f"verification {self.mode}: " + (
            "; ".join(str(part) for part in parts if part) or "no result yet"
        )
