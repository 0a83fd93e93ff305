"""A large project with many scores: its size on disk, and what it costs to read it all."""

import gc
import multiprocessing
import resource
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import connection
from django.db.models import Model

from benchmarks.speed import work
from benchmarks.speed.shortcut import label_up_to, upload_cases
from goldsmith.backups import back_up
from goldsmith.invariants import find_problems
from labeling.models.cases import Case
from labeling.models.labels import CaseReview, Label
from labeling.models.rounds import Assignment, Slot
from metrics.judge.judges import imported_judge
from metrics.judge.models import Score
from tests.team import Team

# Each reason is 320 characters that do not compress.
SCORES = """INSERT INTO judge_score (judge_id, case_id, repeat, value, stated, vetoed, cause,
    reason, model, input_tokens, output_tokens, cost, seconds, created_at)
    SELECT %s, id, 1, round(random()::numeric, 1), 0.5, FALSE, '',
    (SELECT string_agg(md5(id || '/' || n), '') FROM generate_series(1, 10) n),
    'a-model-2026-01-01', 600, 90, 0.001, 1.5, now() FROM labeling_case"""
PAGES = {
    "Project home": "",
    "List of judges": "judges/",
    "A judge's scores": "judges/j0/scores/",
    "Calibration page": "report/j0/",
    "Agreement page": "agreement/?judge=j0",
    "Releases page": "releases/",
}


def build(cases: int, judges: int) -> Team:
    """Nine tenths of the cases have two labels, and every judge has scored every case."""
    team = Team()
    upload_cases(team, cases)
    team.open_round()
    for reviewer in (team.first, team.second):
        team.label(reviewer, "good")
    with connection.cursor() as cursor:
        for n in range(judges):
            cursor.execute(SCORES, [imported_judge(team.rubric, f"j{n}", None).pk])
    label_up_to(team, int(0.9 * cases))
    return team


def bytes_each() -> dict[str, float]:
    """With indexes, and with the dead rows that the updates left."""
    return {
        "a case": _bytes(Case) / Case.objects.count(),
        "a label": _bytes(Label, Assignment, Slot, CaseReview) / Label.objects.count(),
        "a score": _bytes(Score) / Score.objects.count(),
    }


def _bytes(*models: type[Model]) -> int:
    with connection.cursor() as cursor:
        size = "SELECT pg_total_relation_size(%s)"
        return sum(cursor.execute(size, [m._meta.db_table]).fetchone()[0] for m in models)


def costs(team: Team) -> Iterator[tuple[str, tuple[float, float]]]:
    lead = team.pages(team.lead)

    def visit(path: str) -> None:
        assert lead.get(f"/p/support/{path}").status_code == 200, path

    def verify() -> None:
        assert find_problems() == []

    visit("")
    for name, path in PAGES.items():
        yield name, _cost(partial(visit, path))
    yield "verify", _cost(verify)
    with TemporaryDirectory() as folder:
        yield "backup", _cost(partial(back_up, Path(folder) / "backup"))


def _cost(action: Callable[[], object]) -> tuple[float, float]:
    """Seconds, and megabytes of growth. In a process of its own, since a peak never falls."""
    connection.close()
    gc.collect()
    forks = multiprocessing.get_context("fork")
    results = forks.SimpleQueue()

    def peak() -> float:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000

    def measure() -> None:
        before = peak()
        results.put((work.seconds(action), peak() - before))

    child = forks.Process(target=measure)
    child.start()
    child.join()
    assert child.exitcode == 0
    return results.get()
