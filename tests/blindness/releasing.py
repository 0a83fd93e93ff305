"""What the world needs for releases."""

from goldens import stages
from goldens.releases.making import make_release
from tests.metrics.calibration.scored import calibrated


def extend(world):
    calibrated(world, max_false_pass=0.9, max_false_fail=0.9)
    for days in (30, 60):
        make_release(world.judge, world.lead.user, max_age_days=days)
    stages.move(world.project, world.judge.slug, "experimental", "So.", world.lead.user)
    terms = {"action": "release", "max_age_days": 10, "on_judge_error": "open"}
    world.bodies["releases/"] += [terms]
    world.queries["releases/<int:number>/"] += ["against=1"]
