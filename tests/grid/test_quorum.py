import pytest

from apriori_validator.quorum import Replica, decide

TRUSTED = 9


def replicas(text):
    """`1:a` is account 1's checked result with content a; `1:sent` is its task in that state."""
    for number, word in enumerate(text.split()):
        account, state = word.split(":")
        state, digest = ("checked", state.encode()) if len(state) == 1 else (state, None)
        yield Replica(str(number), int(account), int(account) == TRUSTED, state, digest, "why")


@pytest.mark.parametrize(
    ("tasks", "verdict", "winner", "wanted"),
    [
        ("1:a", None, None, 1),
        ("1:a 2:sent", None, None, 0),
        ("1:a 2:a", "valid", b"a", 0),
        ("1:a 1:a", None, None, 1),
        ("1:a 1:sent", None, None, 1),
        ("1:a 2:b", None, None, 1),
        ("1:a 2:b 3:b", "valid", b"b", 0),
        ("1:missing 2:withdrawn", None, None, 2),
        ("9:sent", None, None, 0),
        ("9:a", "valid", b"a", 0),
        ("1:a 2:a 9:b", "valid", b"b", 0),
        ("1:too_large 1:too_large", None, None, 2),
        ("1:too_large 2:too_large", "too_large", None, 0),
        ("9:too_large", "too_large", None, 0),
        ("1:failed 1:invalid 2:failed 2:failed", None, None, 2),
        ("1:failed 1:invalid 2:failed 2:failed 3:failed 3:failed", "failed", None, 0),
        ("9:failed", None, None, 2),
        ("9:failed 9:invalid", "failed", None, 0),
        ("1:a 2:b 3:c 4:d 5:e 6:f", "failed", None, 0),
    ],
)
def test_decisions(tasks, verdict, winner, wanted):
    decision = decide(list(replicas(tasks)))
    assert (decision.verdict, decision.winner and decision.winner.digest, decision.wanted) == (
        verdict,
        winner,
        wanted,
    )
