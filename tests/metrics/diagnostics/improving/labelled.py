"""A team's made-up answers with their labels and notes, and a worker for improvements."""

import csv
import io
import json
import threading

from exchange.importing.labels import import_labels
from exchange.tables.source import Source
from metrics.diagnostics.improving import parts
from metrics.diagnostics.improving.improvements import start_improvement
from metrics.diagnostics.improving.reports import describe_improvement


def deal_in_order(monkeypatch):
    """The product deals groups by a hash with the project's secret, which no seed fixes."""
    monkeypatch.setattr(parts, "_lot", lambda key, group: group)


def add_answers(team, made, split="tune", mark=""):
    """`mark` goes into every text of these cases."""
    rows, cases = [("case", "reviewer", "label", "note")], []
    for each in made:
        texts = {"input": f"{each.input}{mark}", "actual_output": f"{each.actual_output}{mark}"}
        cases.append(team.add_case(split=split, **texts))
        band = "good" if each.acceptable else "bad"
        rows += [(cases[-1].key, name, band, f"{each.note}{mark}") for name in ("r0", "r1")]
    csv.writer(text := io.StringIO()).writerows(rows)
    import_labels(team.rubric, Source(io.BytesIO(text.getvalue().encode()), "labels.csv"))
    return cases


def carry_out(improvement, stopping=None):
    """Do in this thread what a worker does on a message, and return the report."""
    from metrics.diagnostics.improving import worker

    worker.work(improvement.pk, stopping or threading.Event())
    improvement.refresh_from_db()
    return describe_improvement(improvement, None)


def improved(judge, **how):
    return carry_out(start_improvement(judge, **how))


def is_for_the_writer(prompt):
    return "Actual Output:" not in prompt


def shown_in(prompt):
    return [json.loads(line) for line in prompt.splitlines() if line.startswith('{"number"')]
