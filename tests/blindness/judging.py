"""What the world needs for the judge's pages: runs whose hidden decisions differ in every way."""

import io
import json

from exchange.importing.pairs import import_pairs
from exchange.tables.source import Source
from metrics.diagnostics.models import Probe
from metrics.diagnostics.pairs import start_pairs
from metrics.diagnostics.probes import start_probes
from metrics.judge.policies import PolicySpec, save_policy
from metrics.judge.spec import JudgeSpec
from metrics.runs import leases, runs
from metrics.runs.jobs import sending
from metrics.runs.models import Score
from tests.judging import geval


def extend(world):
    prices = {"input_price": 1, "output_price": 4, "concurrency": 100}
    save_policy(PolicySpec(name="house", provider="ollama", model="small", **prices))
    judge = geval(world, vetoes=[{"must_not_contain": "guarantee"}])
    hidden = [*world.incomplete, *world.sealed, world.disputed, world.complete[-1]]
    _decide(world, runs.start_run(judge, scope=runs.Scope(repeats=2)), {c.pk for c in hidden})
    _decide(world, *_pairs(world, judge))
    # A case that was open when it was probed, and has gone to a round since.
    probing = start_probes(judge)
    moved = Probe.objects.filter(case=world.complete[1])
    copies = set(moved.values_list("copy", flat=True))
    moved.update(case=world.disputed)
    _decide(world, probing, copies)
    sending.ask_for_prompt(judge)
    to_draft = JudgeSpec(id="drafted", rubric="helpful", policy="house", criteria="Helpful?")
    sending.ask_for_steps(world.project, to_draft)
    world.values["judge"] += [judge.slug]
    world.values["number"] += [3]
    for part in ("/stability/", "<str:judge>/scores/$"):
        world.queries[part] += ["cases=true"]
    for part in ("/compare/", "/comparison/"):
        world.queries[part] += ["against=recorded&cases=true"]
    for part in ("stability", "bias", "pairs", "compare&against=recorded"):
        world.queries["/diagnostics/"] += [f"part={part}&cases=true"]
        world.bodies["/diagnostics/"] += [{"?": f"part={part}", "reviewers": 2, "again": True}]
    world.bodies["/models/"] += [{"policies": ["house"]}, {"take": "house"}]
    world.queries["/run/"] += ["split=held-out&repeats=3"]
    world.bodies["<str:judge>/runs/"] += [{"split": "held-out", "repeats": 3, "dry_run": True}, {}]
    world.bodies["runs/<int:number>/"] += [{"action": "retry"}]
    world.bodies["/stability/"] += [{"reviewers": 2, "again": True}]


def _pairs(world, judge):
    """One pair of its own, and one whose good version is a sealed case."""
    sealed = world.sealed[0].content
    rows = [
        {"input": "Open?", "good": "Yes.", "bad": "No."},
        {"input": sealed["input"].upper(), "good": f"{sealed['actual_output']}!", "bad": "No."},
    ]
    import_pairs(world.rubric, Source(io.BytesIO(json.dumps(rows).encode()), "pairs.json"))
    return start_pairs(judge), {world.project.pairs.latest("id").good_id}


def _decide(world, run, hidden):
    """What a worker would store."""
    lease = leases.open_lease(run.pk, run.judge, "worker")
    scores = {}
    for row in run.pending.order_by("id"):
        subject = row.case_id or row.copy_id
        score = Score(value=0.3 * row.repeat, reason="MARK-open-reason", model="small")
        score.input_tokens, score.output_tokens, score.cost = 300, 40, 0.01
        if subject in hidden:
            score.reason = f"MARK-hidden-reason {world.secret}"
        if subject in hidden and world.secret:
            score = Score(value=0.0, vetoed=True, reason=score.reason, cost=0)
        if subject == min(hidden) and row.repeat == 2:
            score.value, score.vetoed, score.cause = None, False, "score out of range"
        scores[row.pk] = score
    leases.exchange(lease, leases.WorkerReport(scores))
    leases.close_lease(lease)
