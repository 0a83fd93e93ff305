from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import include, path

from accounts import api
from accounts.views import entry, own, provider, team

_team_pages = [
    path("", team.members, name="team"),
    path("<int:member>/role/", team.set_role, name="set-role"),
    path("invitations/<int:invitation>/withdraw/", team.withdraw, name="withdraw-invitation"),
    path("audit/", team.trail, name="audit"),
]
_project_calls = [
    path("members/", api.Members.as_view()),
    path("invitations/", api.Invitations.as_view()),
    path("invitations/<int:invitation>/", api.OneInvitation.as_view()),
    path("audit/", api.Trail.as_view()),
]

urlpatterns = [
    path("", own.projects, name="projects"),
    path("account/", own.account, name="account"),
    path("sign-in/", entry.SignIn.as_view(), name="sign-in"),
    path("sign-in/provider/", provider.leave, name="sso"),
    path("sign-in/provider/return/", provider.come_back, name="sso-return"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("join/<str:secret>/", entry.join, name="join"),
    path("password/", entry.forgotten, name="forgotten"),
    path("password/<uidb64>/<token>/", entry.ChooseAgain.as_view(), name="password-reset-confirm"),
    path("p/<slug:project>/team/", include(_team_pages)),
]
api_urlpatterns = [
    path("projects/", api.Projects.as_view()),
    path("projects/<slug:project>/", include(_project_calls)),
    path("tokens/", api.Tokens.as_view()),
    path("tokens/<str:start>/", api.OneToken.as_view()),
]
