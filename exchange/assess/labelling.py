"""What follows the import of answers that are to be labelled at once: a rubric and a round."""

from accounts.models import Project, User
from exchange.assess.rubric import first_rubric
from exchange.files.outcome import Imported
from exchange.importing.splits import ENOUGH_GROUPS
from goldsmith_core.errors import Refused
from labeling.cases.content import evidence_in, in_words
from labeling.models.cases import Case
from labeling.rounds.starting import start_labelling, unfinished_rounds
from labeling.rubrics.versions import latest_rubrics

TOO_FEW = "To test a judge later, you will need answers to more questions."


def label_now(
    project: Project, batch: str, done: Imported, actor: User | None, *, has_questions: bool = True
) -> None:
    """Call it in the import's transaction. The same file again joins the round that is open."""
    cases = Case.objects.filter(project=project, batch__name=batch, erased_at=None, removed_at=None)
    contents = cases.values_list("content", flat=True)
    has = evidence_in(contents.iterator())[0]
    if not {"actual_output", "turns", "tools_called"} & {*has}:
        raise Refused("The file has no answers to label. Say which column holds them.")
    rubrics = latest_rubrics(project) or [first_rubric(project, contents, has_questions, actor)]
    if done.added or not unfinished_rounds(project).exists():
        start_labelling(project, rubrics, batch, actor)
    shown = {name for rubric in rubrics for name in rubric.spec.fields}
    if hidden := [name for name in has if name not in shown and (name != "input" or has_questions)]:
        done.for_the_desk.append(f"The desk leaves out {in_words(hidden)}.")
    if len(cases.values("group").distinct()[:ENOUGH_GROUPS]) < ENOUGH_GROUPS:
        done.for_the_desk.append(TOO_FEW)
