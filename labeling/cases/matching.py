"""Matching a DeepEval test run's scores to cases by text, since a test's name is no sure id."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from accounts.models import Project
from goldsmith_core.errors import Refused
from labeling.files.cases import text_of
from labeling.files.scores import ScoreRow


def matched(project: Project, rows: Iterable[ScoreRow]) -> Iterator[ScoreRow]:
    """The same rows, each under the id of a case that has the text which was scored."""
    keys = None
    taken: Counter[str] = Counter()
    for row in rows:
        if not row.text:
            yield row
            continue
        keys = _keys_by_text(project) if keys is None else keys
        if row.text not in keys:
            raise Refused(
                f"{row.where}: {project.slug} has no case with this input and output. "
                "Import the run's cases first, from the same file."
            )
        same = keys[row.text]
        named = [key for key in same if row.case and row.case in (key, key.partition("/")[2])]
        # Cases with the same text are taken in order, as the run went through them.
        yield replace(row, case=named[0] if named else same[taken[row.text] % len(same)])
        taken[row.text] += 1


def _keys_by_text(project: Project) -> dict[str, list[str]]:
    keys = defaultdict(list)
    for key, content in project.cases.order_by("id").values_list("key", "content").iterator():
        keys[text_of(content)].append(key)
    return dict(keys)
