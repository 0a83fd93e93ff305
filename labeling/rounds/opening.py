"""Opening a round and putting cases into it."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace

from django.db import transaction
from django.db.models import Max

from accounts import audit
from accounts.models import Project, User
from accounts.projects import lock_project
from goldsmith_core.errors import Refused
from goldsmith_core.numbering import next_number
from labeling.models.labels import CaseReview
from labeling.models.rounds import Round
from labeling.models.rubrics import Rubric
from labeling.review import case_reviews
from labeling.rounds.new_cases import put_into
from labeling.rounds.overlap import reviewers_and_overlap
from labeling.rounds.samples import record_draw
from labeling.rounds.selection import Draw, Selection, draw, mixed

MOST_REVIEWERS = 20
EVERY_CASE = Selection()
TAKE_NO_MORE = (Round.Chosen.TIE_BREAK, Round.Chosen.SECOND_OPINION, Round.Chosen.AIMED)


def check_round(rubrics: Sequence[Rubric], reviewers: int) -> None:
    if not 1 <= reviewers <= MOST_REVIEWERS:
        raise Refused(f"A round has 1 to {MOST_REVIEWERS} reviewers a case, not {reviewers}.")
    if not rubrics:
        raise Refused("A round needs a rubric.")
    if len({rubric.slug for rubric in rubrics}) < len(rubrics):
        raise Refused("A round takes each rubric once, in one version.")
    for rubric in rubrics[1:]:
        if set(rubric.spec.fields) != set(rubrics[0].spec.fields):
            raise Refused(
                f"{rubrics[0].slug} and {rubric.slug} show different fields, so one reading would "
                "show reviewers more than the judge gets. Open a round for each."
            )


def checked_terms(
    rubrics: Sequence[Rubric], reviewers: int, overlap: float | None, selection: Selection
) -> tuple[int, float | None]:
    """The reviewers a case and the overlap that a round with these terms would have."""
    check_round(rubrics, reviewers)
    reviewers, overlap = reviewers_and_overlap(reviewers, overlap)
    if selection.second_opinion and reviewers != 2:
        raise Refused(
            "A second opinion is one more label, so leave out the overlap and keep 2 reviewers."
        )
    return reviewers, overlap


@transaction.atomic
def open_round(
    project: Project,
    rubrics: Sequence[Rubric],
    actor: User | None = None,
    *,
    reviewers: int = 2,
    overlap: float | None = None,
    selection: Selection = EVERY_CASE,
    cases: Collection[int] | None = None,
    chosen: Round.Chosen | None = None,
    again: bool = False,
    second_batch: str | None = None,
) -> tuple[Round, Draw]:
    """Open a round over the selected cases that are not yet labelled under these rubrics.

    `cases` limits it to those ids, and `chosen` records how they were picked. With `again`, it
    also takes complete cases and asks for N new labels on each. For one reviewer a case, or an
    `overlap`, see `labeling.rounds.overlap`. The same selection is also made from `second_batch`,
    and mixed in.
    """
    reviewers, overlap = checked_terms(rubrics, reviewers, overlap, selection)
    among = None if cases is None else set(cases)
    how = chosen or (selection.chosen if cases is None else Round.Chosen.FILTER)
    lock_project(project)
    drawn = draw(project, rubrics, selection, among=among, again=again)
    if second_batch is not None:
        drawn = mixed(drawn, draw(project, rubrics, replace(selection, batch=second_batch)))
    refuse_empty(drawn)
    round = new_round(project, rubrics, reviewers, how, again=again)
    round.overlap = None if again else overlap
    put_into(round, drawn.case_ids, 0)
    _record(round, selection, drawn)
    names = ", ".join(map(str, rubrics))
    detail = f"round {round.number}: {len(drawn.case_ids)} cases × {reviewers} under {names}"
    audit.record(project, actor, "opened a round", detail)
    return round, drawn


def new_round(
    project: Project, rubrics: Sequence[Rubric], reviewers: int, chosen: str, *, again: bool = False
) -> Round:
    number = next_number(project.rounds.all())
    round = project.rounds.create(number=number, reviewers=reviewers, chosen=chosen, again=again)
    round.rubrics.set(rubrics)
    return round


def find_round(project: Project, number: int) -> Round:
    if round := project.rounds.filter(number=number).first():
        return round
    raise Refused(f"{project.slug} has no round {number}.")


def lock_unclosed(round: Round) -> None:
    lock_project(round.project)
    refuse_closed(round)


def refuse_closed(round: Round) -> None:
    round.refresh_from_db()
    if round.state == Round.State.CLOSED:
        raise Refused(f"Round {round.number} is closed. Open a new one.")


def draw_more(round: Round, selection: Selection) -> Draw:
    """The cases that `add_cases` would add. A pilot takes them from `tune` alone."""
    refuse_closed(round)
    if round.chosen in TAKE_NO_MORE:
        raise Refused(f"Round {round.number} holds {round.get_chosen_display()}. Open a new one.")
    held = set(round.slots.values_list("case", flat=True))
    drawn = draw(round.project, round.versions, _keeping_to_pilot(round, selection), besides=held)
    refuse_empty(drawn)
    return drawn


def _keeping_to_pilot(round: Round, selection: Selection) -> Selection:
    return replace(selection, pilot=True) if round.is_pilot else selection


@transaction.atomic
def add_cases(round: Round, selection: Selection, actor: User | None) -> Draw:
    lock_project(round.project)
    drawn = draw_more(round, selection)
    put_into(round, drawn.case_ids, last_position(round))
    if round.chosen != selection.chosen:
        round.chosen = Round.Chosen.MIXED
    _record(round, _keeping_to_pilot(round, selection), drawn)
    detail = f"{len(drawn.case_ids)} to round {round.number}"
    audit.record(round.project, actor, "added cases", detail)
    return drawn


def last_position(round: Round) -> int:
    return round.slots.aggregate(last=Max("position"))["last"] or 0


def refuse_empty(drawn: Draw) -> None:
    if drawn.case_ids:
        return
    if drawn.lacking:
        key, fields = next(iter(drawn.lacking.items()))
        raise Refused(
            f"No case is left that has the rubric's fields: {key} has no {', '.join(fields)}."
        )
    raise Refused("No case is left: all that match are labelled or in a round, or none matches.")


def _record(round: Round, selection: Selection, drawn: Draw) -> None:
    for part in drawn.parts or [drawn]:
        if part.sample:
            record_draw(round, part)
    round.selections.append(asdict(selection) | {"cases": len(drawn.case_ids)})
    round.save()


def move_into(round: Round, locked: list[CaseReview]) -> None:
    CaseReview.objects.filter(pk__in=[review.pk for review in locked]).update(round=round)
    for review in locked:
        review.round = round
    case_reviews.refresh(locked)
