"""The log of a command that runs for long: also what goes well, and when."""

import json
import logging
import time
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from apriori_cli.grid.options import LogFormat

if TYPE_CHECKING:
    from apriori_server.monitoring import Monitor

logger = logging.getLogger(__name__)

_ROLES = ("apriori_assimilator", "apriori_cli", "apriori_server", "apriori_validator", "apriori_workgen")
_NOT_FACTS = {*vars(logging.makeLogRecord({})), "message", "asctime"}
_RATES = {
    "scheduler_calls_total": "scheduler calls",
    "workunits_merged_total": "workunits",
    "itemsets_stored_total": "itemsets",
}


def log_events(format: LogFormat) -> None:
    handler = logging.StreamHandler()
    text = logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S")
    handler.setFormatter(_JsonLines() if format is LogFormat.JSON else text)
    logging.basicConfig(handlers=[handler], force=True)
    for role in _ROLES:
        logging.getLogger(role).setLevel(logging.INFO)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": "message",
            "message": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in _NOT_FACTS},
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


class FigureLog:
    """What `/metrics` shows, and the rates since the last time, while any job moves."""

    def __init__(self, monitor: "Monitor") -> None:
        self._monitor = monitor
        self._last: tuple[float, dict[str, float]] | None = None

    def write(self) -> None:
        now, figures = time.monotonic(), self._monitor.figures() | self._monitor.own_figures()
        last, self._last = self._last, (now, figures)
        if last is None or not (figures["jobs_running"] or last[1]["jobs_running"]):
            return
        rates = {name: max(0.0, figures[name] - last[1][name]) / (now - last[0]) for name in _RATES}
        words = ", ".join(f"{rates[name]:,.1f} {things}" for name, things in _RATES.items())
        facts = figures | {name.replace("_total", "_per_second"): rate for name, rate in rates.items()}
        logger.info(
            "Per second: %s. Hosts: %d. Tasks out: %d.",
            *(words, figures["hosts_active"], figures["tasks_out"]),
            extra={"event": "figures", **facts},
        )
