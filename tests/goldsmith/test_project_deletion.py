import pytest
from django.apps import apps
from django.db import connection

from accounts.models import Project
from exchange.models import Upload
from goldsmith.erasure.projects import _paths_to_project, delete_project
from goldsmith.invariants import find_problems
from goldsmith_core.errors import Refused
from metrics.runs.models import Run
from tests import commands
from tests.blindness.world import World
from tests.team import Team

PAGE = "/p/support/team/delete-project/"


def rows():
    return {model: set(model._base_manager.values_list("pk")) for model in _paths_to_project()}


def test_every_table_that_refers_to_a_projects_rows_is_deleted_with_them():
    owned = _paths_to_project()
    for model in set(apps.get_models(include_auto_created=True)) - set(owned):
        assert not [f for f in model._meta.concrete_fields if f.related_model in owned]


@pytest.mark.both_engines
def test_all_of_a_project_goes_and_nothing_of_another(db):
    other = Team("other")
    other.labelled("good", "bad")
    before = rows()
    world = World(0)
    Run.objects.update(state=Run.State.CANCELLED)
    Upload.objects.update(state=Upload.State.DONE)
    for project in Project.objects.exclude(pk=other.project.pk):
        delete_project(project, project.name)
    connection.check_constraints()
    assert (rows(), find_problems()) == (before, [])
    assert world.pages(world.lead).get("/").status_code == 200


def test_the_page_takes_a_lead_who_types_the_name(team):
    team.labelled("good", "bad")
    name, lead = team.project.name, team.pages(team.lead)
    assert team.pages(team.first).post(PAGE, {"project_name": name}).status_code in (403, 404)
    assert "Nothing was deleted" in lead.post(PAGE, {"project_name": "other"}).text
    assert Project.objects.exists()
    assert f"Deleted {name}." in lead.post(PAGE, {"project_name": name}, follow=True).text
    assert not Project.objects.exists()


def test_the_command_takes_the_name(team):
    refused = commands.attempt("project", "delete", "support", "--confirm", "yes")
    assert "Nothing was deleted" in refused.stderr
    commands.attempt("project", "delete", "support", "--confirm", "support")
    assert not Project.objects.exists()


def test_a_project_stays_while_a_file_is_being_imported(team):
    team.project.uploads.create(
        user=team.lead.user, names=["a.csv"], size=1, options={}, state="queued"
    )
    with pytest.raises(Refused, match="being imported"):
        delete_project(team.project, "support")


def test_a_cases_page_leads_to_its_erasure(team):
    case, lead = team.add_case(), team.pages(team.lead)
    address = f"/p/support/team/erase/?case={case.key}"
    assert address in lead.get(f"/p/support/cases/{case.pk}/").text
    assert lead.get(address).context["form"].initial == {"kind": "case", "name": case.key}
