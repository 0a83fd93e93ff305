"""Which columns are people's and which a judge's. Where no heading says so, it is asked."""

from itertools import pairwise
from pathlib import PurePath

from exchange.assess.combined.columns import WHOSE, Layout, TableColumn
from exchange.assess.combined.loading import OF_A_CRITERION, keys_in
from exchange.files.verdicts import are_numbers
from exchange.reading.columns import AGREEING
from exchange.reading.headings import AGREES, PERSON, RATING, has, owner_of, topic_of, words_in
from exchange.tables.columns import IGNORE


def find_raters(layout: Layout) -> None:
    _read_labels(layout)
    _read_scores(layout)
    _prefer_verdicts(layout)
    _read_agreement(layout)
    _ask_whose(layout)


def _owner(layout: Layout, column: TableColumn) -> str:
    by_file = (
        layout.several and column.is_bare and owner_of(PurePath(column.table.source.name).stem)
    )
    return owner_of(column.heading) or by_file or ""


def _read_labels(layout: Layout) -> None:
    if layout.mapped & {"label", "agrees"}:
        return
    free = [column for column in layout.having(None) if column.rates]
    owned = [column for column in free if _owner(layout, column) == "label"]
    named = [c for c in free if c.name == "label" and not _owner(layout, c)]
    # Beside `label`, a column such as `expected_status` is not a second opinion.
    if layout.people:
        owned, named = _on_other_criteria(owned, layout.people), []
    elif named and all(topic_of(c.heading) and "human" not in c.name for c in owned):
        owned = []
    for column in owned or named[: len(named) == 1]:
        column.holds = "label"


def _on_other_criteria(columns: list[TableColumn], said: list[TableColumn]) -> list[TableColumn]:
    taken = {"", *(column.criterion for column in said)}
    return [column for column in columns if topic_of(column.heading) not in taken]


def _read_scores(layout: Layout) -> None:
    if "score" in layout.mapped:
        return
    labels = {value for column in layout.people for value in column.values}
    free = [c for c in layout.having(None) if c.rates or (c.may_rate and c.values & labels)]
    owned = [column for column in free if _owner(layout, column) == "score"]
    named = [c for c in free if c.name == "score" and not _owner(layout, c)]
    if said := layout.having("score"):
        owned, named = _on_other_criteria(owned, said), []
    for column in owned or named[: len(named) == 1]:
        column.holds = "score"


def _prefer_verdicts(layout: Layout) -> None:
    scores = layout.having("score")
    for score in scores:
        for verdict in scores:
            if _is_verdict_behind(verdict, score):
                score.holds = IGNORE
                score.table.found.remark(
                    f"The judge's own verdict is in {verdict.heading}, so {score.heading} "
                    "is not used."
                )


def _read_agreement(layout: Layout) -> None:
    for column in layout.having("label"):
        if column.values & AGREEING.keys():
            column.holds = "agrees"
    for column in [] if layout.people else layout.having(None):
        is_named = has(column.heading, AGREES) and column.has_few_values
        if is_named and (column.name == "agrees" or has(column.heading, PERSON)):
            column.holds = "agrees"
        elif is_named or column.values & AGREEING.keys():
            column.ask("Does {} say whether a person agrees with the judge (agrees)?")


def _ask_whose(layout: Layout) -> None:
    scores = layout.having("score")
    for label in layout.having("label"):
        if label.is_said or _owner(layout, label):
            continue
        for score in scores:
            if not owner_of(score.heading) and _follows(label, score):
                label.ask(
                    f"Whose is {{}}? It never differs from {score.heading}, so it may be the "
                    "judge's own verdict (score), and not a person's (label)."
                )
    unrated = [t for t in layout.tables if not any(layout.having(h, t) for h in OF_A_CRITERION)]
    settled = "score" in layout.mapped or ("label" in layout.mapped and not scores)
    unjudged = {topic_of(c.heading) for c in layout.people} - {""}
    unjudged -= {topic_of(c.heading) for c in scores}
    for column in layout.having(None):
        names_a_judge = has(column.heading, frozenset({"judge"})) and len(column.values) > 1
        is_alone = layout.several and column.table in unrated and column.rates
        is_twin = column.rates and topic_of(column.heading) in unjudged
        is_twin &= not owner_of(column.heading)  # as `tone` is beside `human_tone`
        is_rival = not settled and bool(layout.people or layout.several)
        is_rival &= column.is_bare or is_twin
        if is_alone or is_rival or (names_a_judge and column.may_rate and not scores):
            column.ask(WHOSE)


def _is_verdict_behind(verdict: TableColumn, score: TableColumn) -> bool:
    """Whether they are one judge's, as `judge_pass` and `judge_score` are."""
    alike = {*words_in(verdict.heading)} - RATING == {*words_in(score.heading)} - RATING
    is_scale = any(are_numbers([value]) and value not in ("0", "1") for value in score.values)
    is_verdict = verdict.values <= {"0", "1"} or not any(are_numbers([v]) for v in verdict.values)
    is_beside = (verdict.table, verdict.criterion) == (score.table, score.criterion)
    return alike and is_beside and is_scale and is_verdict and bool(verdict.values)


def _follows(label: TableColumn, score: TableColumn) -> bool:
    """Whether the label could have been made from the score, by cutting or by renaming it."""
    if label.table is not score.table or len(label.values) < 2:
        return False
    pairs = {
        (value, given)
        for row in label.table.rows
        for value in keys_in([row], score.name) & score.values
        for given in keys_in([row], label.name) & label.values
    }
    if len({value for value, _ in pairs}) < len(pairs):
        return False
    ordered = sorted((float(value), given) for value, given in pairs if are_numbers([value]))
    changes = sum(one[1] != other[1] for one, other in pairwise(ordered))
    return changes < len(label.values)
