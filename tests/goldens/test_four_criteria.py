"""From two files and four prompts to one gate, by the commands that the guide gives."""

import json
import shlex
from pathlib import Path

import pytest

from tests import four_criteria
from tests.endpoint import Endpoint
from tests.goldens.release_folder.running import run

GUIDE = Path(__file__).parents[2] / "docs" / "ci.md"


@pytest.mark.slow
def test_the_guides_five_commands_give_one_test_of_the_teams_prompts(
    installation, tmp_path, monkeypatch
):
    script = GUIDE.read_text().partition("## From two files")[2].split("```")[1]
    commands = [shlex.split(line)[1:] for line in script.replace("\\\n", "").splitlines()[1:]]
    assert len(commands) == 5
    four_criteria.two_files(tmp_path)
    for name in four_criteria.CRITERIA:
        judge = {"id": name, "rubric": name, "prompt": four_criteria.prompt_for(name)}
        (tmp_path / f"{name}.yaml").write_text(
            json.dumps(judge | {"choices": {"PASS": 1, "FAIL": 0}})
        )
    monkeypatch.chdir(tmp_path)
    with Endpoint(four_criteria.model) as endpoint:
        for words in commands:
            installation.run(*({"$MODEL_URL": endpoint.url}.get(word, word) for word in words))
        assert len(endpoint.prompts) == 4 * 24
        folder = tmp_path / ".evals" / "support"
        assert installation.run("gate", folder)["ok"]
        (folder.parent / "numbered.py").write_text(
            "def answer(message):\n    return message.replace('Question', 'Reply')\n"
        )
        result = run(folder, GOLDSMITH_APPLICATION="numbered:answer", GOLDSMITH_SCOPE="merge")
    assert (result.failures, result.log.count("PROVISIONAL.")) == ([], 4)
    assert sorted(endpoint.prompts[4 * 24 :]) == sorted(endpoint.prompts[: 4 * 24])
