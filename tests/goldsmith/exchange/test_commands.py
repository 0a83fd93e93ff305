import json

from tests.commands import attempt, run
from tests.team import RUBRIC


def test_files_go_in_and_come_out_by_command(db, tmp_path):
    def written(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    run("project", "create", "p", "--held-out", "0")
    run("rubric", "add", "p", written("rubric.yaml", RUBRIC))
    cases = ["import", "cases", "p", written("cases.csv", "ID;Ask;Reply\n007;Hi;Hello\n")]
    trial = run(*cases, "--map", "Ask=input", "--dry-run")
    assert trial["columns"] == {"ID": "id", "Ask": "input", "Reply": "actual_output"}
    assert trial["added"] == run(*cases, "--map", "Ask=input")["added"] == 1
    labels = written("labels.tsv", "case\tana\tben\n007\tgood\tgood\n")
    assert run("import", "labels", "p", labels, "--rubric", "helpful")["added"] == 2

    out = tmp_path / "gold.json"
    assert run("export", "gold", "p", "--out", out)["rows"] == 1
    refused = attempt("export", "scores", "p", "--out", out)
    assert (refused.exit_code, "no judge yet" in refused.stderr) == (1, True)
    assert json.loads(out.read_text())[0]["name"] == "007"  # the earlier file is still whole
