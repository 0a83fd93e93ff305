"""What the world needs for releases."""

from goldens import stages
from goldens.releases.making import make_release
from goldens.watch.switching import switch_on
from goldens.watch.updating import update
from tests.judging import judge_with
from tests.metrics.calibration.scored import calibrated, label


def extend(world):
    calibrated(world, max_false_pass=0.9, max_false_fail=0.9)
    for days in (30, 60):
        make_release(world.judge, world.lead.user, max_age_days=days)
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
    world.bodies["watch/$"] += [{"action": "on", "sample": 5}]
    world.bodies["watch/batches/"] += [{"batch": "may"}]
    for part in ("watch/missed/", "regression-goldens/"):
        world.bodies[part] += [{"case": missed.key}, {"case": world.incomplete[0].key}]
    for part in ("<slug:project>/compare/", "metrics/<str:judge>/compare/$"):
        world.bodies[part] += [{"a": "may", "b": "june", "size": 1}]
    world.bodies["projects/<slug:project>/cases/$"] += [
        {"batch": "july", "cases": [world.sealed[0].content, {}]}
    ]
