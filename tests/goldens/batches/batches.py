"""Monitor batches whose answers say whether they are good."""

import io

from exchange.importing.cases import import_cases
from exchange.tables.source import Source
from tests.judging import judge_with


def add_batch(team, name, answers, *, scored=True, **use):
    """An answer is Sound, Faulty, or Slick: bad, but passed by the judge `recorded`."""
    rows = [f"{n},Question {n},{answer} reply of {name}" for n, answer in enumerate(answers)]
    file = io.BytesIO("\n".join(["id,input,actual_output", *rows]).encode())
    import_cases(team.project, Source(file, "cases.csv"), batch=name, monitor=True, **use)
    cases = list(team.project.cases.filter(batch__name=name))
    if scored:
        judge_with(team, {c: 0.1 if "Faulty" in c.content["actual_output"] else 0.9 for c in cases})
    return cases


def truth(case):
    return "good" if "Sound" in case.content["actual_output"] else "bad"


def label_rounds(team):
    for member in (team.first, team.second):
        team.label_all(member, truth)
