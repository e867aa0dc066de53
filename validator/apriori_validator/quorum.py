"""What the replicas of one workunit, taken together, decide."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from apriori_home.grid.interface import QUORUM, TRIES_PER_ACCOUNT, Verdict

# More than two accounts can cause, so that a broken host or two cannot stop a job.
MAX_FAILURES = 3 * TRIES_PER_ACCOUNT
MAX_DISAGREEING = 6


@dataclass(frozen=True)
class Replica:
    name: str
    account_id: int
    trusted: bool
    state: str
    digest: bytes | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Decision:
    verdict: Verdict | None = None
    winner: Replica | None = None
    reason: str | None = None
    wanted: int = 0  # replicas still to be sent


def decide(replicas: Sequence[Replica]) -> Decision:
    checked = [replica for replica in replicas if replica.state == "checked"]
    if winner := _winner(checked):
        return Decision(Verdict.VALID, winner)
    too_large = [replica for replica in replicas if replica.state == "too_large"]
    if _carries_weight(too_large):
        return Decision(Verdict.TOO_LARGE, reason=too_large[-1].reason)
    failures = [replica for replica in replicas if replica.state in ("failed", "invalid")]
    if len(failures) >= MAX_FAILURES or sum(replica.trusted for replica in failures) >= TRIES_PER_ACCOUNT:
        return Decision(
            Verdict.FAILED, reason=f"{len(failures)} of its tasks failed, one with {failures[-1].reason}"
        )
    voters = _accounts(checked)
    if len(voters) >= MAX_DISAGREEING:
        return Decision(Verdict.FAILED, reason=f"{len(voters)} volunteers sent results, and no two agree")
    out = [replica for replica in replicas if replica.state == "sent"]
    if any(replica.trusted for replica in out):
        return Decision()
    needed = max(QUORUM, len(voters) + 1)
    return Decision(wanted=max(0, needed - len(voters | _accounts(out))))


def _winner(checked: Sequence[Replica]) -> Replica | None:
    """A trusted result outranks any number of others."""
    groups = defaultdict(list)
    for replica in sorted(checked, key=lambda replica: not replica.trusted):
        groups[replica.digest].append(replica)
    return next((group[0] for group in groups.values() if _carries_weight(group)), None)


def _carries_weight(replicas: Sequence[Replica]) -> bool:
    return any(replica.trusted for replica in replicas) or len(_accounts(replicas)) >= QUORUM


def _accounts(replicas: Sequence[Replica]) -> set[int]:
    return {replica.account_id for replica in replicas}
