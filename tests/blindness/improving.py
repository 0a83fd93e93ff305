"""What the world needs for improvements and kinds of failure."""

from metrics.calibration.gold_set import gold_set_for
from metrics.diagnostics import failure_kinds
from metrics.diagnostics.improving.improvements import start_improvement
from metrics.judge.judges import find_judge


def extend(world):
    bad = world.complete[1]
    failure_kinds.tag(gold_set_for(world.rubric), {bad.pk: ["invented"]})
    improvement = start_improvement(find_judge(world.project, "helper"))
    # As if one had gone to a round since.
    improvement.doubts = {
        str(bad.pk): "MARK-open-reason",
        str(world.disputed.pk): f"MARK-hidden-reason {world.secret}",
    }
    improvement.state = "cancelled"
    improvement.save()
    world.queries["failures/"] += ["kind=invented"]
    world.bodies["failures/"] += [
        {"case": case.pk, "kinds": ["rude"], f"kinds-{case.pk}": "rude"}
        for case in (bad, world.incomplete[0], world.sealed[1])
    ]
    world.bodies["failures/merge/"] += [{"kind": "invented", "into": "made up"}]
    world.bodies["/criterion/"] += [
        {"kind": "invented", "action": action} for action in ("", "label", "judge")
    ]
    world.bodies["team/colleague/"] += [{"email": "colleague@example.com", "by_two": "on"}]
    world.queries["<str:judge>/edit/"] += [f"case={world.disputed.pk}"]
    world.bodies["improvements/<int:number>/"] += [{"action": "review", "reviewers": 2}]
