"""A corrected sheet replaces the earlier one, loses no work, and is no way round a check."""

import csv
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection, transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from accounts.models import Project
from adjudication.gold import gold_for
from exchange.models import ReplacedLabel, TableImport
from goldsmith.invariants import find_problems
from labeling.models.cases import Case
from labeling.models.labels import Label
from labeling.rubrics.versions import find_rubric
from metrics.calibration.gold_set import gold_set_for
from metrics.calibration.models import Check
from tests.commands import attempt, run

pytestmark = pytest.mark.django_db
CELLS = ("true_pass", "false_pass", "true_fail", "false_fail")


def row(number, human="pass", judge=None, **more):
    texts = {"question": f"Question {number}?", "answer": f"The answer {number}."}
    return {"id": f"q{number}", **texts, "human": human, "judge": judge or human} | more


def rows(count=8, start=0):
    return [row(number, "fail" if number % 2 else "pass") for number in range(start, start + count)]


@pytest.fixture
def sheet(tmp_path):
    def write(lines, name="March.csv", without=()):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            columns = [column for column in lines[0] if column not in without]
            writer = csv.DictWriter(file, columns, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(lines)
        return tmp_path / name

    return write


def counts(report, judge="judge"):
    return [report["judges"][judge][cell] for cell in CELLS]


def question(*words):
    stored = Case.objects.count(), Label.objects.count(), Project.objects.count()
    done = attempt("assess", *words)
    assert done.exit_code == 1
    assert (Case.objects.count(), Label.objects.count(), Project.objects.count()) == stored
    return done.stderr


def corrected():
    lines = rows()
    lines[0] |= {"answer": "A better answer."}
    lines[1] |= {"human": ""}
    lines[2] |= {"human": "fail"}
    return [*lines[:-1], row(20)]


def test_a_corrected_sheet_is_asked_about_and_then_replaces(sheet):
    run("assess", sheet(rows()))
    said = question(file := sheet(corrected()))
    for line in (
        "Is March.csv a newer version of March.csv, in the project march?",
        "New: 1 row (q20).",
        "Reworded: 1 row (q0).",
        "With another label or note: 1 row (q2).",
        "With a label cleared: 1 row (q1).",
        "Gone: 1 row (q7).",
        "--replace",
    ):
        assert line in said
    for _ in range(2):
        report = run("assess", file, "--replace")
        assert (report["project"], report["cases"], counts(report)) == ("march", 8, [4, 1, 2, 0])
    assert run("assess", file)["added"] == 0
    assert Label.objects.count() + ReplacedLabel.objects.count() == 8 + 3
    assert list(find_problems()) == []


def test_the_same_rows_without_their_ids_are_not_doubled(sheet):
    run("assess", sheet(rows()))
    assert run("assess", sheet(rows(), without=["id"]))["added"] == 0
    assert Case.objects.count() == 8


def test_a_name_alone_neither_splits_a_project_nor_merges_two(sheet):
    run("assess", sheet(rows()))
    assert run("assess", sheet(rows(), "March (1).csv"))["project"] == "march"
    assert "newer version" in question(file := sheet([*rows(), row(9)], "March (2).csv"))
    assert run("assess", file, "--no-replace")["project"] == "march"
    assert run("assess", sheet(rows(start=50)))["project"] == "march-2"


def test_a_second_persons_file_is_added_and_outlives_the_first_ones_replacement(sheet):
    run("assess", sheet(rows()), "--reviewer=Ana")
    run("assess", sheet(rows(6), "b.csv"), "--reviewer=Bo", "--project=march")
    run("assess", sheet(rows()[2:]), "--reviewer=Ana", "--replace")
    assert len(gold_for(find_rubric(Project.objects.get(), "quality"))) == 6
    assert Case.objects.filter(removed_at=None).count() == 8
    assert Label.objects.filter(reviewer__name="Bo").count() == 6


def test_a_judge_that_left_the_file_leaves_the_report(sheet):
    lines = [line | {"judge_b": "pass"} for line in rows()]
    assert len(run("assess", sheet(lines))["judges"]) == 2
    assert list(run("assess", sheet(rows()), "--replace")["judges"]) == ["judge"]
    assert counts(run("assess", sheet(lines), "--replace"), "judge_b") == [4, 4, 0, 0]


def test_a_file_like_no_earlier_one_replaces_none_of_several(sheet):
    for name, start in (("a.csv", 0), ("b.csv", 20)):
        run("assess", sheet(rows(start=start), name), "--project=p")
    other = sheet(rows(start=40), "c.csv")
    assert "none of those that it could replace" in question(other, "--project=p", "--replace")


def test_a_table_that_an_earlier_release_stored_can_be_replaced(sheet):
    run("assess", sheet(rows()))
    TableImport.objects.all().delete()
    migration = import_module("exchange.migrations.0007_earlier_tables")
    migration.record_tables(apps, SimpleNamespace(connection=connection))
    assert counts(run("assess", sheet(corrected()), "--replace")) == [4, 1, 2, 0]
    assert Project.objects.count() == 1


def test_the_preview_compares_no_hidden_label(sheet, team):
    given = ["--project", team.project.slug, "--value=pass=good", "--value=fail=bad"]
    run("assess", sheet(lines := rows(4)), *given)
    team.open_round(reviewers=1, again=True)
    honest = question(sheet(lines[1:]), *given)
    lines[2] |= {"human": "fail", "judge": "fail"}
    assert question(sheet(lines[1:]), *given) == honest


def test_labels_given_at_the_desk_are_kept(sheet, team):
    given = ["--project", team.project.slug, "--value=pass=good", "--value=fail=bad"]
    run("assess", sheet(rows(4)), *given)
    team.open_round(reviewers=1, again=True)
    team.label_all(team.first, "good")
    at_the_desk = Label.objects.filter(assignment__isnull=False)
    assert at_the_desk.count() == 4
    run("assess", sheet(rows(3)), *given, "--replace")
    assert (at_the_desk.count(), Case.objects.filter(removed_at=None).count()) == (4, 3)
    assert list(find_problems()) == []
    run("assess", sheet(rows(4)), *given, "--replace")
    assert at_the_desk.filter(review__case__key="q3", review__case__removed_at=None).exists()
    assert len(gold_set_for(team.rubric).in_tune) == 4


class TestHeldOut:
    @pytest.fixture
    def later(self, sheet):
        run("assess", sheet(rows()))
        lines = rows(80, start=100)
        report = run("assess", sheet(lines, "new.csv"), "--project=march", "--hold-out")
        assert (report["added"], report["cases"], report["next"]["step"]) == (80, 8, "verify")
        return lines

    def check(self):
        return run("calibrate", "march", "--judge=judge", "--threshold=0.5", "--check")

    def test_new_rows_verify_the_judge_and_the_verdict_repeats_the_statement(self, later):
        checked = self.check()
        assert checked["verified"]
        assert "a random sample which nobody had compared with a judge" in checked["why"]

    def test_rows_that_a_report_has_shown_stay_in_tune(self, sheet):
        run("assess", file := sheet(rows()))
        assert "No row can be held out" in question(file, "--hold-out")
        assert "No row can be held out" in question(file, "--hold-out", "--project=other")
        lines = [row(0, id="x", answer="Another answer."), row(30)]
        run("assess", sheet(lines, "more.csv"), "--project=march", "--hold-out")
        assert list(Case.objects.filter(split="held-out").values_list("key")) == [("q30",)]

    def test_people_who_saw_the_verdict_hold_nothing_out(self, sheet):
        lines = [line | {"human": "agree"} for line in rows()]
        assert "saw the judge's verdict" in question(sheet(lines), "--hold-out")

    def test_replacing_is_no_way_round_a_check(self, sheet, later):
        self.check()
        before = Case.objects.get(key="q101")
        later[1] |= {"question": "An easier question?"}
        later[2] |= {"human": ""}
        said = question(file := sheet(later[1:], "new.csv"))
        assert "Held out, and gone or reworded: 2 rows." in said
        run("assess", file, "--replace")
        after = Case.objects.get(key="q101")
        assert (after.group, after.split, after != before) == (before.group, "held-out", True)
        checked = self.check()
        assert (checked["verified"], checked["held_out"]["excluded"]) == (False, 3)
        assert [check.number for check in Check.objects.order_by("pk")] == [1, 2]
        assert list(find_problems()) == []

    def test_the_preview_compares_no_sealed_score(self, sheet, later):
        honest = question(sheet(later[1:], "new.csv"))
        later[5] |= {"judge": "pass"}
        assert question(sheet(later[1:], "new.csv")) == honest

    @pytest.mark.parametrize("cleared", [False, True])
    def test_taking_away_the_rows_that_refute_a_judge_does_not_verify_it(
        self, sheet, later, cleared
    ):
        self.check()
        missed = [row(number, "fail", "pass") for number in range(300, 320)]
        fine = rows(24, start=400)
        run("assess", sheet([*fine, *missed], "april.csv"), "--project=march", "--batch=april")
        assert not self.check()["verified"]
        left = [line | {"human": ""} for line in missed] * cleared
        run("assess", sheet([*fine, *left], "april.csv"), "--replace")
        assert not self.check()["verified"]


RATERS = ("rater_1", "rater_2", "rater_3")
ROW = st.fixed_dictionaries(
    {
        "id": st.sampled_from("abcdefghij"),
        "question": st.sampled_from([f"Question {n}?" for n in range(6)]),
        "answer": st.sampled_from([f"The answer {n}." for n in range(6)]),
        "topic": st.sampled_from(["cards", "loans"]),
        **dict.fromkeys(RATERS, st.sampled_from(["", 1, 3, 4, 5])),
        "notes": st.sampled_from(["", "It is too long.", "It is wrong."]),
        "judge": st.sampled_from(["pass", "fail", ""]),
        "judge_b": st.sampled_from(["pass", "fail"]),
    }
)
ANCHORS = [
    row(n, id=f"z{n}", topic="cards", notes="", judge=said, judge_b=said)
    | dict.fromkeys(RATERS, stars)
    for n, said, stars in ((90, "pass", 4), (91, "fail", 3))
]


def in_words(line):
    return line | {name: line[name] and ["fail", "pass"][line[name] > 3] for name in RATERS}


@st.composite
def versions(draw):
    """Each is the one before it with cells edited, rows dropped and added, and columns left out."""
    lines, found, written = [], [], draw(st.sampled_from([in_words, dict]))
    for _ in range(draw(st.integers(2, 4))):
        kept = [line for line in lines if draw(st.integers(0, 4))]
        for at, line in enumerate(kept):
            edited = draw(st.sets(st.sampled_from(sorted(line)), max_size=2))
            kept[at] = line | {name: value for name, value in draw(ROW).items() if name in edited}
        lines = draw(st.permutations([*kept, *draw(st.lists(ROW, min_size=2, max_size=4))]))
        without = draw(st.sets(st.sampled_from(["id", "rater_3", "judge_b", "notes"])))
        found.append((list(map(written, [*lines, *ANCHORS])), {"human", *without}))
    return found


def figures(report):
    """Less what counts versions, and the order in which the rows were stored."""
    judges = {
        name: {key: value for key, value in judge.items() if key != "judge"}
        | {"differences": sorted((e["case"], str(e["content"])) for e in judge["differences"])}
        for name, judge in report["judges"].items()
    }
    same = ("cases", "gold", "settled", "disputes_open", "labels", "reach", "reading")
    cases = Case.objects.filter(removed_at=None).values_list("key", "digest", "slices__topic")
    return {key: report[key] for key in same}, judges, report["next"]["step"], sorted(cases)


@settings(
    max_examples=8,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(versions())
@pytest.mark.slow
def test_after_any_replacements_the_report_is_that_of_the_last_file_alone(sheet, series):
    answers = ["--map=topic=keep", "--pass=4", "--pass=pass"]

    def report_after(series):
        with transaction.atomic():
            for lines, without in series:
                file = sheet(lines, without=without)
                report = run("assess", file, "--project=p", "--replace", *answers)
            found = figures(report), list(find_problems())
            transaction.set_rollback(True)
        return found

    assert report_after(series) == report_after(series[-1:])
