"""What the world needs for releases."""

from goldens import stages
from goldens.batches.watch.switching import switch_on
from goldens.batches.watch.updating import update
from goldens.releases.joint import join
from goldens.releases.making import make_release
from metrics.judge.judges import find_judge
from tests.judging import judge_with
from tests.metrics.calibration.scored import calibrated, label


def extend(world):
    calibrated(world, max_false_pass=0.9, max_false_fail=0.9)
    for days in (30, 60):
        last = make_release(world.judge, world.lead.user, max_age_days=days)
    calibrated(world, "helper", threshold=0.5)
    join([make_release(find_judge(world.project, "helper"), None), last], world.lead.user)
    calibrated(world, "helper", threshold=0.55)  # so that there is something to release
    world.bodies["p/<slug:project>/releases/$"] += [{"judge": "helper", "provisional": "on"}]
    stages.move(world.project, world.judge.slug, "experimental", "So.", world.lead.user)
    terms = {"action": "release", "max_age_days": 10, "on_judge_error": "open"}
    world.bodies["releases/"] += [terms]
    world.queries["releases/<int:number>/"] += ["against=1"]

    watch = switch_on(world.project, world.judge.slug, world.lead.user)
    missed = world.add_case(split="monitor", batch="may")
    label(world, {missed: ("bad", "bad")})
    judge_with(world, {missed: (1.0, "MARK-open-reason")})
    world.add_case(split="monitor", batch="may")  # for a sample to draw
    update(watch)
    world.queries["compare/"] += ["a=&b=may&cases=1", "a=may&b=june&cases=1"]
    world.queries["missed/"] += ["batch=may", "batch="]
    world.queries["batches/one/"] += ["batch=may", "batch=", "batch=may&missed=1", "batch=june"]
    world.bodies["batches/one/"] += [{"size": 1}, {"action": "leave-out"}, {"action": "add"}]
    for part in ("watch/$", "p/<slug:project>/batches/$"):
        world.bodies[part] += [{"action": "on", "sample": 5}]
    world.bodies["watch/batches/"] += [{"batch": "may"}]
    for part in ("batches/one/", "regression-goldens/"):
        world.bodies[part] += [
            {"action": "keep", "case": case.key} for case in (missed, world.incomplete[0])
        ]
    for part in ("batches/compare/", "metrics/<str:judge>/compare/$"):
        world.bodies[part] += [{"a": "may", "b": "june", "size": 1}]
    world.bodies["projects/<slug:project>/cases/$"] += [
        {"batch": "july", "cases": [world.sealed[0].content, {}]}
    ]
