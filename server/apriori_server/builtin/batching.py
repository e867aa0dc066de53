"""Requests that arrive together share one thread switch, one transaction and its statements."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from apriori_home.store.postgres.database import DatabaseUnavailableError

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_LARGEST_BATCH = 64


class Batcher(Generic[Item, Answer]):
    """Nothing waits to fill a batch: it is whatever came while the last one ran."""

    def __init__(self, handle: Callable[[list[Item]], Sequence[Answer | Exception]]) -> None:
        """`handle` returns an answer for each item, or the error to raise for it."""
        self._handle = handle
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="batches")
        self._waiting: list[tuple[Item, asyncio.Future[Answer]]] = []
        self._draining: asyncio.Task[None] | None = None

    async def __call__(self, item: Item) -> Answer:
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, answer))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await answer

    async def _drain(self) -> None:
        while batch := self._waiting[:_LARGEST_BATCH]:
            del self._waiting[:_LARGEST_BATCH]
            items = [item for item, _ in batch]
            answers = await asyncio.get_running_loop().run_in_executor(self._thread, self._answers, items)
            for (_, future), answer in zip(batch, answers, strict=True):
                if future.cancelled():
                    continue
                if isinstance(answer, Exception):
                    future.set_exception(answer)
                else:
                    future.set_result(answer)

    def _answers(self, items: list[Item]) -> Sequence[Answer | Exception]:
        try:
            return self._handle(items)
        except Exception as error:
            if len(items) == 1 or isinstance(error, DatabaseUnavailableError):
                return [error] * len(items)
        # One bad request must not fail the others.
        return [answer for item in items for answer in self._answers([item])]
