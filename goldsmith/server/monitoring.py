"""What an operator watches: a log line and a timing for each request, and Prometheus metrics."""

import logging
import time
from collections.abc import Callable, Iterator

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, connection
from django.db.models import F, Sum
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.process_collector import ProcessCollector
from prometheus_client.registry import Collector

from goldsmith.server.logs import route_of
from labeling.models.tallies import Tally
from metrics.runs import workers
from metrics.runs.models import Run

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
log = logging.getLogger("goldsmith.requests")


class Work(Collector):
    """Prometheus metrics from stored totals, so that a scrape is as quick in a large project."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        running = Run.objects.filter(state=Run.State.RUNNING)
        left = running.aggregate(n=Sum(F("total") - F("cached") - F("scored") - F("unscored")))
        made = Run.objects.aggregate(good=Sum("scored"), bad=Sum("unscored"))
        gauges = [
            ("workers_alive", "Workers that have reported lately.", len(workers.alive())),
            ("runs_running", "Judge runs under way.", running.count()),
            ("decisions_pending", "Decisions that those runs still need.", left["n"]),
            ("decisions_scored", "Decisions that gave a score.", made["good"]),
            ("decisions_unscored", "Decisions that ended in an error.", made["bad"]),
            ("cases", "Cases in all projects.", _total("cases")),
            ("slots_filled", "Slots in rounds that have their labels.", _total("/filled")),
            ("slots_open", "Slots that rounds wait for.", _total("/wanted") - _total("/filled")),
        ]
        for name, meaning, value in gauges:
            yield GaugeMetricFamily(f"goldsmith_{name}", meaning, value or 0)


def _total(ending: str) -> int:
    named = {"name__endswith" if ending.startswith("/") else "name": ending}
    return Tally.objects.filter(**named).aggregate(n=Sum("count"))["n"] or 0


REGISTRY = CollectorRegistry()
REGISTRY.register(Work())
ProcessCollector(registry=REGISTRY)
SECONDS = Histogram(
    "goldsmith_request_seconds",
    "Time to answer a request, in this web process.",
    ["method", "route", "status"],
    registry=REGISTRY,
)


def timed(answer: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        start = time.perf_counter()
        response = answer(request)
        seconds = time.perf_counter() - start
        method = request.method if request.method in METHODS else "other"
        facts: dict[str, object] = {"method": method, "route": route_of(request)}
        facts["status"] = response.status_code
        SECONDS.labels(*facts.values()).observe(seconds)
        log.info("request", extra=facts | {"ms": round(1000 * seconds, 1)})
        return response

    return middleware


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    """Ready means that people can label, which needs the database, but no Redis or worker."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"ok": False, "why": "The database does not answer."}, status=503)
    return JsonResponse({"ok": True})


@login_not_required
def metrics(request: HttpRequest) -> HttpResponse:
    token, given = settings.METRICS_TOKEN, request.headers.get("Authorization", "")
    if not token or not constant_time_compare(given, f"Bearer {token}"):
        raise Http404
    return HttpResponse(generate_latest(REGISTRY), content_type=CONTENT_TYPE_LATEST)
