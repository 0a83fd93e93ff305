"""20 people label 2,000 cases at once, over HTTP, against a real server."""

import json
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.team import RUBRIC

CASES, PEOPLE = 2000, 20
ENROL = f"""
import json
from accounts import members, projects, tokens
project = projects.find_project("p")
people = [members.add_member(project, f"r{{n}}@example.com", "reviewer") for n in range({PEOPLE})]
print(json.dumps([tokens.create_token(member.user, None) for member in people]))
"""


def work(url, token):
    statuses = Counter()
    headers = {"Authorization": f"Bearer {token}"}
    with httpx2.Client(base_url=f"{url}api/v1/", headers=headers, timeout=120) as api:
        while (given := api.post("projects/p/next/")).is_success and given.json()["id"]:
            label = {"rubric": "helpful", "band": "good"}
            saved = api.post(f"assignments/{given.json()['id']}/labels/", json=label)
            statuses[saved.status_code] += 1
            if not saved.is_success:
                break
    return statuses + Counter([given.status_code])


@pytest.mark.slow
@pytest.mark.both_engines
def test_each_case_gets_exactly_n_labels_from_n_people(installation, tmp_path):
    rubric, cases, labels = (tmp_path / name for name in ("r.yaml", "c.jsonl", "l.json"))
    rubric.write_text(RUBRIC)
    rows = ({"input": f"Question {n}", "actual_output": "Reply"} for n in range(CASES))
    cases.write_text("\n".join(map(json.dumps, rows)))
    installation.run("project", "create", "p")
    installation.run("rubric", "add", "p", rubric)
    installation.run("import", "cases", "p", cases)
    tokens = json.loads(installation.attempt("manage", "shell", "-v0", "-c", ENROL).stdout)
    installation.run("round", "open", "p", "--rubric", "helpful")

    with installation.serving() as server, ThreadPoolExecutor(PEOPLE) as pool:
        statuses = sum(pool.map(work, [server["url"]] * PEOPLE, tokens), Counter())

    assert statuses == {201: 2 * CASES, 200: PEOPLE}
    installation.run("export", "labels", "p", "--rubric", "helpful", "--out", labels)
    authors = defaultdict(list)
    for label in json.loads(labels.read_text()):
        authors[label["case"]].append(label["reviewer"])
    assert Counter((len(names), len(set(names))) for names in authors.values()) == {(2, 2): CASES}
    assert installation.run("verify")["ok"]
