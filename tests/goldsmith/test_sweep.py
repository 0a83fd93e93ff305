from goldsmith.celery import app
from goldsmith_core import sweep


def test_the_one_periodic_task_reaches_every_kind_of_waiting_work(monkeypatch):
    app.loader.import_default_modules()
    monkeypatch.setattr(sweep, "send", (sent := []).append)
    [entry] = app.conf.beat_schedule.values()
    app.tasks[entry["task"]]()
    assert {name.partition(".")[0] for name in sent} >= {"judge", "exchange", "goldens"}
    assert {"judge.sweep", "judge.sweep-improvements"} <= set(sent) <= set(app.tasks)
