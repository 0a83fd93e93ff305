import io

import pytest
from django.core.management import call_command

from metrics.diagnostics.erasure import forget_text_of
from metrics.diagnostics.probes import start_probes
from metrics.runs.jobs import handlers, sending
from metrics.runs.runs import start_run
from metrics.runs.scores import scores_of
from tests.endpoint import Endpoint, scored
from tests.judging import geval, policy_on, work


def stored_text():
    call_command("dumpdata", "judge", "workbench", stdout=(dump := io.StringIO()))
    return dump.getvalue()


@pytest.mark.django_db(transaction=True)
def test_an_erased_cases_text_leaves_copies_prompts_and_reasons(team):
    case = team.add_case(input="PRIVATE?", actual_output="Yes.")
    with Endpoint(lambda prompt: scored(7, "It says PRIVATE.")) as endpoint:
        policy_on(endpoint)
        judge = work(start_run(geval(team))).judge
        work(start_probes(judge))
    handlers.answer(sending.ask_for_prompt(judge).pk)
    assert stored_text().count("PRIVATE") == 10
    forget_text_of(case)
    assert "PRIVATE" not in stored_text()
    assert scores_of(judge).scored == {case.pk: 0.7}
