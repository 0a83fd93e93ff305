"""What the world needs for agreement and calibration."""

from tests.judging import judge_with
from tests.metrics.calibration.scored import calibrated, label


def extend(world):
    # The way round the seal that needs no cunning: the same case again, in an open batch.
    copy = world.add_case(split="monitor", batch="may", **world.sealed[0].content)
    fresh = world.add_case(split="monitor", batch="may")
    sealed = ([0.8, 0.3][world.secret], f"MARK-sealed-reason {world.secret}")
    # The same way round the rule for a case that is still being labelled.
    waiting = world.add_case(split="monitor", batch="may", **world.incomplete[0].content)
    hidden = ([0.9, 0.1][world.secret], f"MARK-hidden-reason {world.secret}")
    judge_with(world, {copy: sealed, waiting: hidden, fresh: 0.6})
    # Sealed scores on the wrong side of gold in one world only, and in slices of their own.
    world.swapped = [world.marked_case("held-out") for _ in range(2)]
    label(world, dict.fromkeys(world.swapped, ("bad", "bad")))
    judge_with(world, dict(zip(world.swapped, [0.9, 0.1][:: 1 - 2 * world.secret], strict=True)))
    calibrated(world, max_false_pass=0.9, max_false_fail=0.9)

    world.queries["rounds/plan/"] += ["rubric=helpful&judge=recorded&labels=200"]
    world.queries["rounds/plan/"] += ["rubric=helpful@1&judge=recorded&amount=2&unit=hours"]
    world.queries["agreement/"] += ["rubric=helpful&judge=recorded&threshold=0.5"]
    world.queries["agreement/"] += ["rubric=helpful&judge=recorded&batch=may"]
    for part in ("<str:judge>/errors/", "<str:judge>/slices/"):
        world.queries[part] += ["threshold=0.05", "threshold=0.95", "batch=may", "batch="]
    for part in ("<str:judge>/estimate/", "<str:judge>/worst/"):
        world.queries[part] += ["batch=", "batch=may"]
    limits = {"false_pass_cost": 2, "max_false_pass": 1, "max_false_fail": 1}
    world.queries["report/<str:judge>/"] += ["more=groups&threshold=0.05", "more=figures"]
    world.bodies["report/<str:judge>/"] += [
        limits | {"action": action, "cases": 1, "reviewers": 2}
        for action in ("limits", "review", "best")
    ]
    world.bodies["imported-at-random/"] += [{"rubric": "helpful", "batch": ""}]
    world.bodies["calibrations/<str:judge>/"] += [limits | {"batch": "may"}, {"threshold": 0.5}]
