"""What the world needs for uploads, downloads and the case browser."""

import csv
import io

from django.core.files.uploadedfile import SimpleUploadedFile

from exchange import uploads
from exchange.exporting import exports
from exchange.importing import case_imports
from exchange.importing.imports import Options
from exchange.importing.labels import import_labels
from exchange.sheets.making import make_sheet
from labeling.cases.browse.states import STATES
from tests.sources import source


def extend(world):
    # Each file guesses at what is hidden, rightly in one world and wrongly in the other.
    waiting, sealed = world.incomplete[0].key, world.sealed[0].key
    guesses = [
        ("labels", f"case,reviewer,label\n{waiting},second@support.example,good"),
        ("labels", f"case,reviewer,label\n{waiting},outsider,good"),
        ("rulings", f"case,band,cause,reason\n{waiting},good,rubric,So."),
        ("scores", f"case,score\n{waiting},0.9\n{sealed},0.8"),
        ("table", _table_about(world.incomplete[0])),
        ("table", _table_about(world.sealed[0])),
    ]
    for kind, text in guesses:
        file = SimpleUploadedFile("guess.csv", text.encode())
        upload = uploads.store(
            world.lead, [file], Options(kind, world.judge.slug, rubric="helpful")
        )
        world.values["upload"].append(upload.pk)
    sheet = make_sheet(world.project.rounds.get(number=2), "Dr Lee", 1, world.lead.user).sheet
    world.values["sheet"].append(sheet.number)
    world.bodies["sheets/$"] += [{"name": "Ann"}]
    world.values["label_import"].append(_lone_label(world))
    world.bodies["<int:label_import>"] += [{"reason": "A slip."}]
    world.values["case_import"].append(case_imports.record(world.project, "", 1))
    world.bodies["<int:case_import>"] += [{"reason": "A slip."}]
    world.bodies["<int:upload>"] += [{"import": ""}]
    world.queries["/export"] += [
        f"kind={kind}&format={format}" for kind in exports.KINDS for format in ("json", "csv")
    ]
    searches = ["q=hidden-note", "q=good", "cause=rubric"]
    world.queries["/cases/$"] += [*searches, *(f"state={state}" for state in STATES)]


def _lone_label(world):
    text = f"case,stranger\n{world.incomplete[0].key},{['good', 'bad'][world.secret]}"
    return import_labels(world.rubric, source(text, "labels.csv")).label_import


def _table_about(case):
    rows = [
        {"id": case.key, **case.content, "label": "good", "reviewer": "stranger", "score": 0.9},
        {"id": "new", **case.content, "input": "New?", "label": "bad", "reviewer": "stranger"},
    ]
    text = io.StringIO()
    table = csv.DictWriter(text, rows[0])
    table.writeheader()
    table.writerows(rows)
    return text.getvalue()
