import json
import logging

import pytest
from prometheus_client.parser import text_string_to_metric_families

from goldsmith.server.logs import JsonLines, PlainLines


def lines(caplog, formatter):
    return [formatter().format(record) for record in caplog.records]


def test_a_request_is_logged_by_its_route_so_no_secret_link_is(db, client, caplog):
    caplog.set_level(logging.INFO, "goldsmith.requests")
    client.get("/join/SECRET/?q=SECRET")
    [line] = lines(caplog, JsonLines)
    assert {"route": "/join/<str:secret>/", "status": 404}.items() <= json.loads(line).items()
    assert "SECRET" not in line


@pytest.mark.parametrize("formatter", [JsonLines, PlainLines])
def test_a_failure_is_logged_with_its_stack_but_not_with_what_it_quotes(
    db, client, caplog, monkeypatch, formatter
):
    monkeypatch.setattr("accounts.links.find_link", lambda secret: int(secret))
    client.raise_request_exception = False
    assert client.get("/join/SECRET/").status_code == 500
    logging.getLogger("any").warning("It broke: %s", ValueError("SECRET"))
    logged = "\n".join(lines(caplog, formatter))
    assert "ValueError" in logged
    assert "in join" in logged
    assert "SECRET" not in logged


def test_metrics_need_the_operators_token(team, client, settings):
    team.labelled("good")
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = "watching"
    assert client.get("/metrics", headers={"Authorization": "Bearer other"}).status_code == 404
    text = client.get("/metrics", headers={"Authorization": "Bearer watching"}).text
    values = {
        s.name: s.value for family in text_string_to_metric_families(text) for s in family.samples
    }
    wanted = {"goldsmith_slots_open": 1, "goldsmith_slots_filled": 1, "goldsmith_workers_alive": 0}
    assert wanted.items() <= values.items()
    assert values["goldsmith_request_seconds_count"] >= 1


def test_the_home_page_says_when_no_worker_is_alive(team):
    assert "No worker is running" in team.pages(team.lead).get("/p/support/").text
