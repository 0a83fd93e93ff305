from django.urls import include, path

from labeling.members import api as members_api
from labeling.members import views as members
from labeling.review import api as desk_api
from labeling.review import views as desk
from labeling.rounds import stopping
from labeling.rubrics import api as rubrics_api
from labeling.rubrics import views as rubrics

_pages = [
    path("desk/", desk.next_case, name="desk"),
    path("desk/<uuid:assignment>/", desk.one_case, name="assignment"),
    path("desk/<uuid:assignment>/lease/", desk.keep_lease, name="lease"),
    path("labels/", desk.own_labels, name="labels"),
    path("rubrics/", rubrics.rubric_list, name="rubrics"),
    # No rubric's id starts with a dash.
    path("rubrics/-/new/", rubrics.edit, name="new-rubric"),
    path("rubrics/-/yaml/", rubrics.edit_yaml, name="new-rubric-yaml"),
    path("rubrics/<str:rubric>/", rubrics.one_rubric, name="rubric"),
    path("rubrics/<str:rubric>/edit/", rubrics.edit, name="edit-rubric"),
    path("rubrics/<str:rubric>/yaml/", rubrics.edit_yaml, name="edit-rubric-yaml"),
    path("team/colleague/", members.invite_colleague, name="invite-colleague"),
    path("rounds/stop/", stopping.stop, name="stop-labelling"),
    path("team/<int:member>/remove/", members.remove, name="remove-member"),
]
_project_calls = [
    path("next/", desk_api.Next.as_view()),
    path("assignments/", desk_api.OwnLabels.as_view()),
    path("rubrics/", rubrics_api.Rubrics.as_view()),
    path("rubrics/<str:rubric>/", rubrics_api.OneRubric.as_view()),
    path("members/<int:member>/", members_api.OneMember.as_view()),
]
_assignment_calls = [
    path("", desk_api.OneAssignment.as_view()),
    path("labels/", desk_api.AssignmentLabels.as_view()),
    path("defer/", desk_api.Defer.as_view()),
    path("hand-back/", desk_api.HandBack.as_view()),
    path("report/", desk_api.ReportBroken.as_view()),
]

urlpatterns = [path("p/<slug:project>/", include(_pages))]
api_urlpatterns = [
    path("projects/<slug:project>/", include(_project_calls)),
    path("assignments/<uuid:assignment>/", include(_assignment_calls)),
]
