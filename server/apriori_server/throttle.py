"""Limits on signing up and logging in, whether from BOINC or from a browser."""

import asyncio
from collections.abc import Callable
from ipaddress import ip_network
from typing import TypeVar

from limits import parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

T = TypeVar("T")

LOG_INS_PER_ADDRESS = parse("30 per 10 minutes")
LOG_INS_PER_ACCOUNT = parse("40 per hour")
# An account has more for each address's first tries. It thus takes twenty addresses to keep its owner out.
FIRST_TRIES_PER_ADDRESS = parse("3 per hour")
FIRST_TRIES_PER_ACCOUNT = parse("60 per hour")
SIGN_UPS_PER_ADDRESS = parse("20 per hour")
SIGN_UPS = parse("1000 per hour")
_MOST_WAITING = 64


class TooManyAttemptsError(Exception):
    def __init__(self) -> None:
        super().__init__("There were too many attempts. Try again later.")


class Throttle:
    def __init__(self) -> None:
        self._limiter = MovingWindowRateLimiter(MemoryStorage())
        self._turn = asyncio.Lock()
        self._waiting = 0

    async def log_in(self, request: Request, name: str, check: Callable[[], T]) -> T:
        """Runs `check`, which hashes a password, or raises TooManyAttemptsError."""
        hit, address, account = self._limiter.hit, _network(request), name[:256]
        allowed = hit(LOG_INS_PER_ADDRESS, address) and (
            (hit(FIRST_TRIES_PER_ADDRESS, address, account) and hit(FIRST_TRIES_PER_ACCOUNT, account))
            or hit(LOG_INS_PER_ACCOUNT, account)
        )
        if not allowed or self._waiting >= _MOST_WAITING:
            raise TooManyAttemptsError
        self._waiting += 1
        try:
            # Hashing is slow on purpose; one at a time, it cannot crowd out the scheduler.
            async with self._turn:
                return await run_in_threadpool(check)
        finally:
            self._waiting -= 1

    async def sign_up(self, request: Request, name: str, create: Callable[[], T]) -> T:
        """It counts as a log-in too, since it tells whether a password is right."""
        if not (self._limiter.hit(SIGN_UPS_PER_ADDRESS, _network(request)) and self._limiter.hit(SIGN_UPS)):
            raise TooManyAttemptsError
        return await self.log_in(request, name, create)


def _network(request: Request) -> str:
    """One subscriber has a whole /64 of IPv6."""
    address = request.client.host if request.client else ""
    try:
        return str(ip_network(f"{address}/64", strict=False)) if "." not in address else address
    except ValueError:
        return ""
