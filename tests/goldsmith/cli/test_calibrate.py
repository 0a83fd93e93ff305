import json

from metrics.calibration.models import Calibration
from tests.commands import attempt
from tests.metrics.calibration.scored import scored, sound

JUDGE = ["support", "--judge", "recorded"]


def run(*arguments, status=0):
    done = attempt(*arguments)
    assert done.exit_code == status, done.output
    return done


def data(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def words(*arguments, **options):
    return " ".join(run(*arguments, **options).output.split())


def test_not_being_verified_is_a_result_and_the_chance_is_said_before_a_check(team):
    sound(team, 5)
    assert data("calibrate", *JUDGE)["held_out"] is None
    done = run("calibrate", *JUDGE, "--check", "--json")
    report = json.loads(done.stdout)
    assert "no outcome of check 1 could verify the judge" in done.stderr
    assert (report["verified"], report["held_out"]["true_fail"]) == (False, 5)
    assert "passes at most 55 of 100 bad answers" in words("calibrate", *JUDGE, "--show")


def test_limits_last_only_when_saved_and_showing_changes_nothing(team):
    sound(team, 1)
    run("calibrate", *JUDGE, "--max-false-pass", 0.2)
    assert data("calibrate", *JUDGE, "--show")["limits"]["max_false_pass"] == 0.2
    assert Calibration.objects.count() == 1
    assert data("calibrate", *JUDGE)["limits"]["max_false_pass"] == 0.1
    run("calibrate", *JUDGE, "--max-false-pass", 0.25, "--save-limits")
    assert data("calibrate", *JUDGE)["limits"]["max_false_pass"] == 0.25
    run("calibrate", *JUDGE, "--show", "--check", status=2)


def test_a_percentage_given_as_a_limit_is_refused_with_the_form_that_it_takes(team):
    sound(team, 1)
    assert "such as 0.25, not 10" in words("calibrate", *JUDGE, "--max-false-pass", 10, status=1)


def test_unsealing_warns_until_it_is_told_to_go_on(team):
    sound(team, 1)
    assert "cannot be undone" in words("unseal", "support", status=1)
    assert data("unseal", "support", "--yes") == {"unsealed": 2}


def test_agreement_reads_as_sentences_with_and_without_labels(team):
    assert "No case has two" in words("agreement", "support", "--rubric", "helpful")
    scored(team, good=[0.9] * 5, bad=[0.9] * 5)
    assert "This judge is not usable" in words("agreement", *JUDGE, "--rubric", "helpful")


def test_an_estimate_offers_the_round_that_would_correct_it(team):
    scored(team, good=[0.9, 0.2], batch="may 2", split="monitor")
    team.add_case(batch="may 2", split="monitor")
    offer = "round open support --rubric helpful@1 --batch 'may 2' --sample 100"
    assert offer in words("estimate", *JUDGE, "--batch", "may 2")
    assert data("estimate", *JUDGE, "--batch", "may 2")["raw"]["value"] == 0.5
    assert "Its batches: 'may 2'" in words("estimate", *JUDGE, "--batch", "june", status=1)


def test_errors_are_listed_sliced_and_sent_to_review_and_cannot_steer_a_terminal(team):
    scored(team, good=[0.9], bad=[(0.9, "Fine\x1b[2J [bold]")], slices={"language": "de"})
    at = [*JUDGE, "--threshold", 0.5]
    assert "Fine\N{REPLACEMENT CHARACTER}[2J [bold]" in words("errors", "list", *at)
    assert "language = de" in words("errors", "slices", *at)
    assert data("errors", "review", *at) == {"id": 1, "cases": 2}
