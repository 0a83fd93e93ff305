import json

import pytest

from tests.commands import attempt, run


@pytest.fixture
def written(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_files_go_in_and_come_out_by_command(team, written, tmp_path):
    cases = ["import", "cases", "support", written("cases.csv", "ID;Ask;Reply\n007;Hi;Hello\n")]
    trial = run(*cases, "--map", "Ask=input", "--dry-run")
    assert trial["columns"] == {"ID": "id", "Ask": "input", "Reply": "actual_output"}
    assert trial["added"] == run(*cases, "--map", "Ask=input")["added"] == 1
    labels = written("labels.tsv", "case\tana\tben\n007\tgood\tgood\n")
    assert run("import", "labels", "support", labels, "--rubric", "helpful")["added"] == 2

    out = tmp_path / "gold.json"
    assert run("export", "gold", "support", "--out", out)["rows"] == 1
    refused = attempt("export", "scores", "support", "--out", out)
    assert (refused.exit_code, "no judge yet" in refused.stderr) == (1, True)
    assert json.loads(out.read_text())[0]["name"] == "007"  # the earlier file is still whole


def test_each_question_names_the_option_that_answers_it(team, written):
    team.add_case()
    command = ["import", "labels", "support", written("l.csv", "By,Ana\ncase,ana,Status\nc1,5,2\n")]
    for hint, answer in [
        ("--header-row N", ["--header-row", 2]),
        ("--map Status=COLUMN", ["--map", "Status=ignore"]),
        ("--value 5=BAND", ["--value", "5=best"]),
    ]:
        assert hint in attempt(*command).stderr
        command += answer
    done = attempt(*command)
    assert "Added 1 label.\nIn the file: 1 from ana." in done.stdout
    assert "Left out 1 column: Status." in done.stderr


def test_an_import_of_labels_is_listed_and_withdrawn(team, written):
    team.add_case()
    number = run("import", "labels", "support", written("l.csv", "case,ana\nc1,good"))[
        "label_import"
    ]
    run("import", "withdraw", "support", number, "--reason", "The wrong file.")
    [listed] = run("import", "list", "support")
    assert (listed["id"], bool(listed["withdrawn_at"])) == (number, True)
    assert "1 from ana" in attempt("import", "list", "support").stdout
