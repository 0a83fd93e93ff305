"""Which criterion each column of labels or scores rates."""

from exchange.assess.combined.columns import Layout
from exchange.reading.headings import AUTHOR, PERSON, has, topic_of, words_in
from exchange.tables.columns import IGNORE

_SAME = "Does {} rate what the people rated (score), or something else (ignore)?"
_WHOLE = "Does {} rate the answer as a whole (score), or on one criterion (score:NAME)?"


def name_criteria(layout: Layout) -> None:
    people, scores = layout.people, layout.having("score")
    rated = {topic_of(column.heading) for column in scores}
    for column in people:
        topic = topic_of(column.heading)
        if column.criterion or not topic or layout.having("criterion", column.table):
            continue
        if has(column.heading, AUTHOR) and topic not in rated:
            if not column.is_said and len(people) > 1:
                column.ask("Is {} one person (label), or one criterion (label:NAME)?")
        elif column.own_criterion or (
            topic in rated and (people[1:] or has(column.heading, PERSON))
        ):
            column.criterion = topic
    _ask_if_one_criterion(layout, {word for topic in rated for word in words_in(topic)})
    if any(layout.having("criterion", column.table) for column in people):
        names = {column.criterion for column in people} - {""}
        for column in layout.having("criterion"):
            names |= {"_".join(words_in(value)) for value in column.values}
    else:
        names = {column.criterion for column in people}
    open_scores = [c for c in scores if not c.criterion and not layout.having("criterion", c.table)]
    for column in open_scores:
        words = {*words_in(column.heading)}
        fitting = [name for name in sorted(names) if name and {*words_in(name)} <= words]
        column.criterion = max(fitting, key=len, default="")
    judged = {column.criterion for column in scores} - {""}
    topics = {topic_of(column.heading) for column in open_scores}
    is_mixed = len(topics) > 1 if layout.to_label else "" in topics
    for column in open_scores if not people and is_mixed else ():
        if topic_of(column.heading) and not column.is_said:  # whichever column the labels are in
            column.ask(_WHOLE if layout.to_label else _SAME)
    for column in (c for c in open_scores if names and not c.criterion):
        is_clear = not (topic_of(column.heading) or judged)
        is_clear |= names == {""} and len(topics) == 1
        if len(names) == 1 and (column.is_said or is_clear):
            column.criterion = next(iter(names))
        elif names <= judged and topic_of(column.heading) and not column.is_said:
            column.holds = IGNORE  # a criterion that no person rated
        elif len(names) == 1:
            column.ask(_SAME)
        else:
            known = ", ".join(f"score:{name}" for name in sorted(names) if name)
            column.ask(f"Which criterion does {{}} rate? It could be {known}, or ignore.")


def _ask_if_one_criterion(layout: Layout, judges_words: set[str]) -> None:
    """People's columns that match different columns of the judge may not be two reviewers."""
    unnamed = [column for column in layout.people if not column.criterion]
    if len({frozenset(judges_words & {*words_in(c.heading)}) for c in unnamed}) > 1:
        for column in unnamed:
            column.ask(
                "Which criterion does {} rate (label:NAME)? Columns with the same NAME count "
                "as different people."
            )
