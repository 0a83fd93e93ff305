import pytest

from goldens.releases.making import make_release
from metrics.judge.judges import find_judge
from tests.metrics.calibration.scored import calibrated, sound


@pytest.fixture
def released(team):
    sound(team)
    calibrated(team, check=True)
    return make_release(find_judge(team.project, "recorded"), None)


@pytest.fixture
def mails(settings, mailoutbox):
    settings.EMAIL_HOST = "localhost"
    return mailoutbox
