"""Reading a file of pairs: a case's fields, with `good` and `bad` in place of its answer."""

from collections.abc import Iterator

from exchange.files.fields import content_of
from exchange.tables.columns import Columns
from exchange.tables.reader import read_rows
from exchange.tables.rows import Row
from exchange.tables.source import Source
from labeling.cases.content import FIELDS, Content, lacking
from labeling.rubrics.spec import RubricSpec

SIDES = ("good", "bad")
COLUMNS = Columns(
    [("input", "turns"), *((side, f"{side}_output") for side in SIDES)],
    ["id", "differs", *FIELDS],
)


def read_pairs(source: Source, rubric: RubricSpec) -> Iterator[tuple[Row, list[Content]]]:
    """Each row, with the content of its good version and of its bad one."""
    for row in read_rows(source, COLUMNS):
        shared = content_of(row, source)
        answers = [row.prose(side) or row.prose(f"{side}_output") for side in SIDES]
        if not all(answer.strip() for answer in answers):
            raise row.refusal("a pair needs both a good and a bad answer")
        if answers[0] == answers[1]:
            raise row.refusal("the good and the bad answer are the same")
        both = [_answered(shared, answer) for answer in answers]
        if missing := lacking(both[0], rubric.required_fields):
            raise row.refusal(f"no {', '.join(missing)}, which rubric {rubric.id} needs")
        yield row, both
    source.refuse_unusable()


def _answered(shared: Content, answer: str) -> Content:
    if "turns" in shared:
        return shared | {"turns": [*shared["turns"], {"role": "assistant", "content": answer}]}
    return shared | {"actual_output": answer}
