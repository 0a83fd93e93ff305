"""DeepEval's saved datasets and test runs."""

import re
from collections.abc import Iterator
from typing import Any

from exchange.files.fields import LIST_OF_TEXTS, PASSAGES
from exchange.tables import limits
from exchange.tables.columns import ASK, IGNORE, letters
from exchange.tables.rows import Row
from exchange.tables.source import Source
from exchange.tools.shapes import objects_in
from labeling.cases.content import PLAIN_SCENARIO

TELLTALES = ("metricsdata",)
# What a test run says of a case. The rest is its result, which must not become a slice.
_OF_THE_CASE = (
    *("input", "actualOutput", "expectedOutput", "context", "retrievalContext", "toolsCalled"),
    *("expectedTools", "turns", "scenario", "expectedOutcome", "metadata", "comments", "tags"),
)
# A test case with no name gets its place in the run, or the name of its pytest function.
_GIVEN_BY_THE_RUN = re.compile(r"(conversational_)?test_")


def cases(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    for row in rows:
        if "metricsData" in row.values:
            source.found.leave_out(key for key in row.values if key not in ("name", *_OF_THE_CASE))
            yield case_in_run(row)
        elif "additional_metadata" in row.values:  # DeepEval always writes it
            yield Row(row.where, _golden(row, source))
        else:
            yield row


def case_in_run(row: Row) -> Row:
    name = row.text("name")
    case = {key: row.values[key] for key in _OF_THE_CASE if key in row.values}
    return Row(row.where, {"id": None if _GIVEN_BY_THE_RUN.match(name) else name} | case)


def metric_in_run(row: Row, source: Source) -> Row | None:
    """The one metric's result: the run's only metric, or the one that is mapped to `score`."""
    results = {result.name("name"): result for result in objects_in(row, "metricsData")}
    wanted = [letters(name) for name, to in source.mapping.items() if letters(to) == "score"]
    columns = source.found.columns
    for name in results:
        if fault := limits.fault_in(name):
            raise row.refusal(f"a metric's name {fault}")
        columns[name] = "score" if letters(name) in wanted or not wanted else IGNORE
    chosen = [name for name, to in columns.items() if to == "score" and name != "score"]
    if len(chosen) > 1:
        columns.update(dict.fromkeys(chosen, ASK))
        raise row.refusal(f"the run has the metrics {', '.join(chosen)}. Map one of them to score")
    return results.get(chosen[0]) if chosen else None


def _golden(row: Row, source: Source) -> dict[str, Any]:
    values = dict(row.values)
    # In any other file, `name` is as likely a customer's.
    named = "name" in values and row.text("id") in ("", row.text("name"))
    overruled = "name" in map(letters, source.mapping) or "id" in source.mapping.values()
    if named and not overruled:
        values["id"] = values.pop("name")
    if values.get("scenario") == PLAIN_SCENARIO:
        del values["scenario"]
    if "custom_column_key_values" in values:  # from `save_as`, which joins passages with |
        for field in PASSAGES:
            joined = values.get(field)
            if joined and isinstance(joined, str) and not LIST_OF_TEXTS.match(joined):
                values[field] = joined.split("|")
    return values
