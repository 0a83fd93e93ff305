"""A run that goes wrong in one way after another, watched and steered on its page."""

import pytest

from goldsmith.server.worker import running_worker
from tests.endpoint import Endpoint, Reply
from tests.judging import geval, policy_on


@pytest.mark.slow
def test_the_page_names_each_cause_and_one_button_goes_on(at, team):
    team.add_cases(40)
    with Endpoint(lambda prompt: Reply(status=404)) as endpoint, running_worker():
        policy_on(endpoint, base_url=f"{endpoint.root}/wrong")
        lead = at(team.lead, f"judges/{geval(team)}/run/")
        lead.click("Start the run")
        lead.sees("unknown model or address")

        policy_on(endpoint)
        endpoint.answer = lambda prompt: Reply("Slow down.", 429, {"Retry-After": "600"})
        lead.click("Resume")
        lead.sees("Run 2 of helper, version 2")
        lead.sees("so calls go on in 10 minutes")
        assert lead.faults() == []

        lead.click("Cancel the run")
        endpoint.answer = lambda prompt: Reply("Unsupported parameter: 'seed'.", status=400)
        lead.click("Resume")
        lead.sees("Unsupported parameter: 'seed'.). Put that right")

        endpoint.answer = lambda prompt: "<b>Bananas</b> are yellow."
        lead.click("Resume")
        lead.sees("On a made-up case it gave broken JSON (<b>Bananas</b> are yellow.)")
        assert lead.faults() == []

        endpoint.answer = lambda prompt: Reply('{"reason": "Fine.", "score": 8}', delay=0.5)
        lost = []

        def lose_the_first_poll(route):
            if lost or "hx-request" not in route.request.headers:
                return route.continue_()
            lost.append(route)
            return route.abort()

        lead.page.route("**/runs/2/", lose_the_first_poll)
        lead.click("Resume")
        lead.sees("See how it agrees with people")
        lead.sees("unscored: broken JSON")
    assert lost
