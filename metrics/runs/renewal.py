"""Giving a judge that has no score yet a new version, with its policy's current settings.

After a wrong address or model name has been corrected, nothing is lost by this. A judge that has
scores is never moved by itself: its next version would have to pay for them all again.
"""

from accounts.models import User
from metrics.judge.definitions import outdated
from metrics.judge.judges import add_judge, latest_judge
from metrics.judge.models import Judge
from metrics.runs.scores import scorers


def can_be_renewed(judge: Judge) -> bool:
    if judge.is_proposal:  # its next version would be the judge's own, which nobody has accepted
        return False
    changed = [each for each in scorers(judge) if outdated(each) or _never_worked(each)]
    return bool(changed) and all(not each.has_scored() and _is_current(each) for each in changed)


def renewed(judge: Judge, actor: User | None) -> Judge:
    """The judge's next version if it can be renewed, and otherwise the judge itself."""
    if not can_be_renewed(judge):
        return judge
    spec = judge.spec
    if spec.panel:
        members = [str(renewed(member, actor)) for member in scorers(judge)]
        spec = spec.model_copy(update={"panel": spec.panel.model_copy(update={"judges": members})})
    return add_judge(judge.project, spec, actor, criteria=judge.criteria)


def _never_worked(judge: Judge) -> bool:
    """It has no score, and a test of its policy has since found that other requests are needed."""
    differs = judge.policy and judge.policy.as_model() != judge.definition.model
    return bool(differs) and not judge.has_scored()


def _is_current(judge: Judge) -> bool:
    """Renewing an earlier version would put its text back on top of a later one."""
    latest = latest_judge(judge.project, judge.slug)
    return latest is not None and latest.written == judge.written
