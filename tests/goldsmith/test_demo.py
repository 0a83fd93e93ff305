import pytest

from accounts.projects import create_project
from adjudication.gold import blocking_disputes, gold_for
from goldsmith.demo import load
from goldsmith_core.errors import Refused
from labeling.review.assignment import next_assignment
from metrics.judge.judges import latest_judges
from metrics.judge.policies import PolicySpec, save_policy
from tests.team import Team


def test_the_demo_leaves_something_to_do_at_each_step_and_loads_once(db):
    lead, *reviewers = load()
    assert load() == [lead, *reviewers]
    rubric = lead.project.rubrics.get()
    assert (lead.project.cases.count(), len(gold_for(rubric))) == (100, 90)
    assert blocking_disputes(rubric).count() == 3
    assert all(map(next_assignment, reviewers))
    assert [member.user.email for member in (lead, *reviewers) if member.user.is_operator] == [
        "lead@demo.example"
    ]
    pages = Team.pages(None, lead)
    for path, text in {
        "report/": "Bad answers passed",
        "report/model-labelled/": "The judge's reason",
        "releases/": "model-labelled",
    }.items():
        assert text in pages.get(f"/p/demo/{path}", follow=True).text


def test_one_policy_gives_the_demo_its_judge(db):
    from metrics.judge.judges import add_pending_judges

    project = load()[0].project
    assert not any(judge.policy for judge in latest_judges(project))
    add_pending_judges(save_policy(PolicySpec(name="any-name", provider="openai", model="m")))
    assert [judge.policy.name for judge in latest_judges(project) if judge.policy] == ["any-name"]


def test_the_demo_never_joins_a_real_project_of_its_name(db):
    project = create_project("demo")
    with pytest.raises(Refused, match="not Goldsmith's demo"):
        load()
    assert not project.members.exists()
