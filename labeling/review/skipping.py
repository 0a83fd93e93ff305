"""What a reviewer can do with a case instead of labelling it."""

from django.db import transaction

from goldsmith_core.errors import Refused
from labeling.models.cases import ERASED
from labeling.models.rounds import Assignment
from labeling.review.labels import LONGEST_NOTE
from labeling.rounds import slots

State = Assignment.State


def defer(assignment: Assignment) -> None:
    """Send the case to the end of this reviewer's queue."""
    _leave(assignment, State.DEFERRED)


def hand_back(assignment: Assignment) -> None:
    """Leave the case to colleagues, because it is outside this reviewer's field."""
    _leave(assignment, State.HANDED_BACK)


@transaction.atomic
def report(assignment: Assignment, problem: str) -> None:
    """Tell the leads that the case is broken."""
    if not problem.strip():
        raise Refused("Say what is wrong with the case, so that a lead can decide.")
    if len(problem) > LONGEST_NOTE:
        raise Refused(f"A report has at most {LONGEST_NOTE:,} characters.")
    if _leave(assignment, State.REPORTED):
        assignment.case.refresh_from_db(fields=["erased_at"])  # now that it cannot change
        assignment.reports.create(problem=ERASED if assignment.case.erased_at else problem.strip())


@transaction.atomic
def _leave(assignment: Assignment, state: Assignment.State) -> bool:
    slots.lock_case(assignment)
    if assignment.state == State.DONE:
        raise Refused("You have labelled this case. You can still amend your label.")
    if assignment.state == State.REPORTED:
        return False  # it stays so until a lead decides
    slots.release(assignment)
    slots.set_assignment_state(assignment, state)
    return True
