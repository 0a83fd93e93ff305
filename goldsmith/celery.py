"""The Celery app: on Redis if there is one, or else on folders in GOLDSMITH_HOME."""

import os

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "goldsmith.settings")

app = Celery("goldsmith")
app.set_default()
app.conf.task_ignore_result = True
if settings.REDIS_URL:
    app.conf.update(broker_url=settings.REDIS_URL)
else:
    queue = settings.HOME / "queue"
    queue.mkdir(mode=0o700, exist_ok=True)
    app.conf.update(broker_url="filesystem://")
    app.conf.broker_transport_options = {
        "data_folder_in": str(queue),
        "data_folder_out": str(queue),
        "control_folder": str(settings.HOME / "queue-control"),
        "polling_interval": 0.1,
    }
app.autodiscover_tasks()
