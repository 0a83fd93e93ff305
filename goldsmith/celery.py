"""The Celery app: on Redis if there is one, or else on folders in GOLDSMITH_HOME."""

import os
import ssl

from celery import Celery
from django.conf import settings

from goldsmith_core.sweep import SWEEP_SECONDS

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "goldsmith.settings")

app = Celery("goldsmith")
app.set_default()
app.conf.update(
    task_ignore_result=True,
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    # Remote control keeps state in Redis, and fails when that is flushed.
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={"sweep": {"task": "sweep", "schedule": SWEEP_SECONDS}},
)
if settings.REDIS_URL:
    app.conf.update(broker_url=settings.REDIS_URL)
    # A page must not wait for a Redis that is down or frozen: the sweep sends its message later.
    app.conf.broker_transport_options = {
        "max_retries": 0,
        "socket_connect_timeout": 2,
        "socket_timeout": 3,
    }
    if settings.REDIS_URL.startswith("rediss://"):  # Celery's own default accepts any certificate
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
else:
    queue = settings.HOME / "queue"
    queue.mkdir(mode=0o700, exist_ok=True)
    app.conf.update(
        broker_url="filesystem://localhost",
        broker_transport="goldsmith.server.folder_broker:Transport",
    )
    app.conf.broker_transport_options = {
        "data_folder_in": str(queue),
        "data_folder_out": str(queue),
        "control_folder": str(settings.HOME / "queue-control"),
        "polling_interval": 0.1,
    }
app.autodiscover_tasks()
