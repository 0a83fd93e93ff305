from django.urls import include, path

from metrics.diagnostics.api import diagnostics as diagnostics_api
from metrics.diagnostics.api import improving as improving_api
from metrics.diagnostics.views import diagnostics, improvements, other_models
from metrics.judge.api import judges as judges_api
from metrics.judge.views import connecting, editor, jobs, judges
from metrics.runs import api as runs_api
from metrics.runs import views as runs

_pages = [
    path("models/connect/", connecting.connect, name="connect-model"),
    path("", judges.judge_list, name="judges"),
    # No judge's id starts with a dash.
    path("-/new/", editor.edit, name="new-judge"),
    path("-/first/", editor.make_first, name="first-judge"),
    path("-/yaml/", editor.edit, {"as_yaml": True}, name="new-judge-yaml"),
    path("-/drafts/<int:number>/", editor.edit, name="judge-draft"),
    path("-/errands/<int:number>/", jobs.one_job, name="judge-job"),
    path("-/policy-tests/", jobs.try_policy, name="test-policy"),
    path("-/runs/<int:number>/", runs.one_run, name="judge-run"),
    path("-/improvements/<int:number>/", improvements.one_improvement, name="improvement"),
    path("<str:judge>/", judges.one_judge, name="judge"),
    path("<str:judge>/edit/", editor.edit, name="edit-judge"),
    path("<str:judge>/yaml/", editor.edit, {"as_yaml": True}, name="edit-judge-yaml"),
    path("<str:judge>/prompt/", jobs.preview, name="judge-prompt"),
    path("<str:judge>/run/", runs.new_run, name="judge-plan"),
    path("<str:judge>/try/", improvements.try_version, name="judge-try"),
    path("<str:judge>/models/", other_models.which_model, name="judge-models"),
    path("<str:judge>/improve/", improvements.improve, name="judge-improve"),
    path("<str:judge>/scores/", judges.scores, name="judge-scores"),
    path("<str:judge>/scores/<int:case>/", judges.one_case, name="judge-case"),
    path("<str:judge>/diagnostics/", diagnostics.diagnostics, name="judge-diagnostics"),
]
_calls = [
    path("policies/", judges_api.Policies.as_view()),
    path("ollama-models/", judges_api.OllamaModels.as_view()),
    path("policy-tests/", judges_api.Trials.as_view()),
    path("judge-drafts/", judges_api.Drafts.as_view()),
    path("errands/<int:number>/", judges_api.OneJob.as_view()),
    path("runs/", runs_api.Runs.as_view()),
    path("runs/<int:number>/", runs_api.OneRun.as_view()),
    path("rubrics/<str:rubric>/pairs/", diagnostics_api.PairFiles.as_view()),
    path("rubrics/<str:rubric>/first-judge/", judges_api.FirstJudge.as_view()),
    path("judges/", judges_api.Judges.as_view()),
    path("judges/<str:judge>/", judges_api.OneJudge.as_view()),
    path("judges/<str:judge>/diff/", judges_api.Diff.as_view()),
    path("judges/<str:judge>/prompt/", judges_api.Prompt.as_view()),
    path("judges/<str:judge>/runs/", runs_api.NewRun.as_view()),
    path("judges/<str:judge>/scores/", judges_api.Scores.as_view()),
    path("judges/<str:judge>/scores/<int:case>/", judges_api.Decisions.as_view()),
    path("judges/<str:judge>/stability/", diagnostics_api.Stability.as_view()),
    path("judges/<str:judge>/bias/", diagnostics_api.Bias.as_view()),
    path("judges/<str:judge>/pairs/", diagnostics_api.Pairs.as_view()),
    path("judges/<str:judge>/comparison/", diagnostics_api.Comparison.as_view()),
    path("judges/<str:judge>/versions/", improving_api.JudgeVersions.as_view()),
    path("judges/<str:judge>/missed-kinds/", improving_api.KindsMissed.as_view()),
    path("judges/<str:judge>/improvements/", improving_api.Improvements.as_view()),
    path("improvements/<int:number>/", improving_api.OneImprovement.as_view()),
    path("rubrics/<str:rubric>/failures/", improving_api.Failures.as_view()),
    path("rubrics/<str:rubric>/failures/merge/", improving_api.MergeKinds.as_view()),
    path("rubrics/<str:rubric>/failures/rubric/", improving_api.RubricFromKind.as_view()),
]

urlpatterns = [path("p/<slug:project>/judges/", include(_pages))]
api_urlpatterns = [path("projects/<slug:project>/", include(_calls))]
