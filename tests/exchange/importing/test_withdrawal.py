from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

import labeling.migrations
from adjudication import rulings
from adjudication.gold import gold_for
from adjudication.settling import settle_by_majority
from exchange.importing.labels import import_labels
from exchange.importing.withdrawal import label_imports, withdraw
from goldsmith.invariants import find_problems
from goldsmith_core.errors import Conflict, Refused
from labeling.models.labels import Label
from labeling.review.answers import blind_answers
from tests.sources import source
from tests.team import Team

API = "/api/v1/projects/support/label-imports/"


def load(team, text):
    return import_labels(team.rubric, source(text, "labels.csv")).label_import


def bands(team):
    return {(answer.reviewer, answer.band) for answer in blind_answers(team.rubric)}


def test_a_withdrawn_import_counts_nowhere_and_is_on_record(team):
    case = team.add_case()
    load(team, "case,ana,ben\nc1,bad,bad")
    wrong = load(team, "case,zendesk\nc1,good")
    assert not gold_for(team.rubric)
    address = f"/p/support/cases/import/labels/{wrong}/withdraw/"
    page = team.pages(team.lead).post(address, {"reason": "No person."}, follow=True).text
    assert f"Withdrew import {wrong}" in page
    assert bands(team) == {("ana", 0), ("ben", 0)}
    assert gold_for(team.rubric)[case.pk].band == 0
    event = team.project.events.latest("id")
    assert (event.actor, event.detail) == (team.lead.user, f"import {wrong}: No person.")
    latest, first = team.api(team.lead).get(API).json()
    assert (latest["reviewers"], first["withdrawn_at"]) == ({"zendesk": 1}, None)
    assert latest["withdrawn_at"]
    assert find_problems() == []


@pytest.mark.parametrize(("which", "band"), [(0, 3), (1, 3), (2, 1)])
def test_what_other_imports_gave_stays(team, which, band):
    team.add_case()
    load(team, "case,ben\nc1,good")
    numbers = [load(team, f"case,ana\nc1,{name}") for name in ("bad", "weak", "best")]
    withdraw(team.project, numbers[which], "A slip.", None)
    assert bands(team) == {("ana", band), ("ben", 2)}
    assert find_problems() == []


def test_a_majority_is_reopened_and_a_leads_ruling_stands(team):
    _, ruled = team.add_cases(2)
    load(team, "case,ana,ben\nc1,good,bad\nc2,good,bad")
    wrong = load(team, "case,zendesk\nc1,good\nc2,good")
    rulings.rule(team.review(ruled), None, band="weak", cause="rubric", reason="Unclear.")
    settle_by_majority(team.rubric, None)
    answer = team.api(team.lead).post(f"{API}{wrong}/withdrawal/", {"reason": "No person."})
    assert answer.json() == {"reopened": 1, "rulings_kept": 1}
    assert list(gold_for(team.rubric)) == [ruled.pk]
    assert find_problems() == []


def test_it_needs_a_reason_acts_once_and_keeps_to_its_project(team):
    team.add_case()
    number = load(team, "case,ana,ben\nc1,good,bad")
    with pytest.raises(Refused, match="no import of labels"):
        withdraw(Team("other").project, number, "Why.", None)
    with pytest.raises(Refused, match="Give the reason"):
        withdraw(team.project, number, " ", None)
    withdraw(team.project, number, "Why.", None)
    with pytest.raises(Conflict):
        withdraw(team.project, number, "Why.", None)
    assert load(team, "case,ana,ben\nc1,good,bad") != number


def test_it_does_not_tell_whether_a_hidden_label_was_guessed(db):
    told = []
    for slug, hidden in [("a", "good"), ("b", "bad")]:
        team = Team(slug)
        team.add_case()
        load(team, f"case,ana\nc1,{hidden}")
        done = withdraw(team.project, load(team, "case,ana\nc1,good"), "A guess.", None)
        told.append((done, [one["reviewers"] for one in label_imports(team.project)]))
    assert told[0] == told[1]


def test_imports_from_before_they_were_recorded_are_told_apart_on_upgrade(team, monkeypatch):
    team.add_case()
    load(team, "case,ana,ben\nc1,bad,bad")
    load(team, "case,zendesk\nc1,good")
    monkeypatch.setattr(Label, "objects", Label._base_manager)  # as a migration sees the model
    Label.objects.update(imported=None)
    team.project.label_imports.all().delete()
    [migration] = Path(labeling.migrations.__path__[0]).glob("*_earlier_label_imports.py")
    upgrade = import_module(f"labeling.migrations.{migration.stem}").record_earlier_imports
    upgrade(apps, SimpleNamespace(connection=connection))
    latest, first = label_imports(team.project)
    assert (latest["reviewers"], first["reviewers"]) == ({"zendesk": 1}, {"ana": 1, "ben": 1})
    withdraw(team.project, latest["id"], "No person.", None)
    assert bands(team) == {("ana", 0), ("ben", 0)}
