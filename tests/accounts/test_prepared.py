import pytest
from django.db import connection
from django.forms import model_to_dict
from django.utils import timezone

from accounts import prepared
from accounts.models import Member, Project
from accounts.projects import create_project
from labeling.models.rounds import Assignment


@prepared.select
def named(slugs, before, *, newest_first):
    rows = Project.objects.filter(slug__in=slugs, created_at__lte=before)
    return rows.order_by("-id" if newest_first else "id")


@prepared.update
def rename(slug, name):
    return Project.objects.filter(slug=slug), {"name": name}


def test_each_call_gets_its_own_values_lists_and_shape(db):
    one, two, three = map(create_project, ["one", "two", "three"])
    now = timezone.now()
    assert named(["one", "two"], now, newest_first=False) == [one, two]
    assert named(["three", "two"], now, newest_first=False) == [two, three]
    assert named(["one", "two", "three"], two.created_at, newest_first=True) == [two, one]
    assert named([], now, newest_first=True) == []
    assert named(["one"], now, newest_first=True)[0].created_at == one.created_at


@prepared.select
def with_project(user_id):
    return Member.objects.filter(user=user_id).select_related("project")


def test_a_related_row_comes_in_the_same_query(team, django_assert_num_queries):
    with django_assert_num_queries(1):
        [member] = with_project(team.first.user_id)
        found = member.role, member.project.slug, member.project.created_at
    assert found == ("reviewer", "support", team.project.created_at)


def test_a_value_stays_a_value(db):
    project, text = create_project("one"), "'; DROP TABLE accounts_project; -- %s"
    assert (rename(text, "x"), rename("one", text)) == (0, 1)
    project.refresh_from_db()
    assert project.name == text


@pytest.mark.postgres
def test_postgresql_keeps_the_plan_of_a_query_that_is_repeated(team):
    for _ in range(20):
        with_project(team.first.user_id)
    kept = "SELECT max(generic_plans) FROM pg_prepared_statements WHERE statement LIKE '%_member%'"
    assert connection.cursor().execute(kept).fetchone()[0] >= 10


def test_an_inserted_row_is_as_save_would_leave_it(team):
    case = team.add_case()
    made = prepared.insert(Assignment(round=team.open_round(), case=case, user=team.first.user))
    assert model_to_dict(Assignment.objects.get()) == model_to_dict(made)
