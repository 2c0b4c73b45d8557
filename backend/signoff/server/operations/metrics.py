"""A team's figures for Prometheus. They come from the ledger, so every instance gives the same."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import ColumnElement, Connection, FromClause, Text, case, cast, func, select

from signoff.ledger.models import REVIEW, Status
from signoff.ledger.tables import requests, turns

REPLY_BUCKETS = (0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
DECISION_BUCKETS = (10, 60, 300, 900, 3600, 4 * 3600, 24 * 3600)
_request, _turn = requests.c, turns.c


@dataclass
class TeamMetrics(Collector):
    db: Connection
    team: str

    def collect(self) -> Iterator[Metric]:
        yield from self._requests()
        yield from self._turns()
        yield self._reply_seconds()
        yield self._histogram(
            "signoff_decision_seconds",
            "From a question to a person's decision.",
            requests,
            _request.decided_at - _request.created_at,
            DECISION_BUCKETS,
            _request.status != Status.WITHDRAWN,
        )

    def _requests(self) -> list[Metric]:
        by_status = GaugeMetricFamily(
            "signoff_requests", "Requests by their present status.", labels=["team", "kind", "status"]
        )
        query = select(_request.kind, _request.status, func.count(), func.min(_request.created_at))
        rows = self.db.execute(query.where(_request.team == self.team).group_by("kind", "status")).all()
        for kind, status, count, _ in rows:
            by_status.add_metric([self.team, kind, status], count)
        waiting = [(count, oldest) for _, status, count, oldest in rows if status is Status.OPEN]
        age = max((time.time() - oldest for _, oldest in waiting), default=0)
        return [
            by_status,
            self._gauge("signoff_open_requests", "Requests that wait.", sum(count for count, _ in waiting)),
            self._gauge("signoff_oldest_open_request_seconds", "How long the oldest has waited.", age),
        ]

    def _gauge(self, name: str, meaning: str, value: float) -> Metric:
        gauge = GaugeMetricFamily(name, meaning, labels=["team"])
        gauge.add_metric([self.team], value)
        return gauge

    def _turns(self) -> list[Metric]:
        labels = ["team", "graph"]
        answers = CounterMetricFamily("signoff_answers", "Finished turns.", labels=[*labels, "status"])
        degraded = CounterMetricFamily("signoff_degraded_answers", "Answers by a fallback.", labels=labels)
        tokens = CounterMetricFamily("signoff_tokens", "Model tokens, in and out.", labels=labels)
        mine = _turn.team == self.team
        finished = select(_turn.graph_id, _turn.status, func.count()).where(mine, _turn.finished_at > 0)
        for graph, status, count in self.db.execute(finished.group_by("graph_id", "status")):
            answers.add_metric([self.team, graph or "", status or ""], count)
        by_fallback = func.count(case((cast(_turn.degraded, Text).like('["%'), 1)))
        totals = select(_turn.graph_id, by_fallback, func.sum(_turn.tokens)).where(mine)
        for graph, count, used in self.db.execute(totals.group_by("graph_id")):
            degraded.add_metric([self.team, graph or ""], count)
            tokens.add_metric([self.team, graph or ""], float(used))
        return [answers, degraded, tokens]

    def _reply_seconds(self) -> Metric:
        asked = (
            select(_request.trace_id, func.min(_request.created_at).label("at"))
            .where(_request.team == self.team, _request.kind != REVIEW)
            .group_by(_request.trace_id)
            .subquery()
        )
        return self._histogram(
            "signoff_reply_seconds",
            "From a message to its first question, or else its answer.",
            turns,
            func.coalesce(asked.c.at, _turn.finished_at) - _turn.started_at,
            REPLY_BUCKETS,
            source=turns.outerjoin(asked, asked.c.trace_id == _turn.trace_id),
        )

    def _histogram(
        self,
        name: str,
        meaning: str,
        table: FromClause,
        seconds: ColumnElement[Any],
        bounds: tuple[float, ...],
        *wanted: ColumnElement[bool],
        source: FromClause | None = None,
    ) -> Metric:
        histogram = HistogramMetricFamily(name, meaning, labels=["team", "graph"])
        within = [*(func.count(case((seconds <= bound, 1))) for bound in bounds), func.count()]
        query = select(table.c.graph_id, func.sum(seconds), *within).group_by(table.c.graph_id)
        query = query.select_from(table if source is None else source)
        query = query.where(table.c.team == self.team, seconds.is_not(None), *wanted)
        edges = [*(str(float(bound)) for bound in bounds), "+Inf"]
        for graph, total, *counts in self.db.execute(query):
            histogram.add_metric([self.team, graph or ""], list(zip(edges, counts, strict=True)), total)
        return histogram
