"""Label Studio's side, run by its own interpreter. It takes orders on standard input."""

import json
import os
import sys
from importlib.util import find_spec
from typing import Any

import django
import django.core.management

from benchmarks.speed import work

CHOICES = "".join(f'<Choice value="{band}"/>' for band in work.BANDS)
LAYOUT = (
    '<View><Text name="input" value="$input"/><Text name="output" value="$actual_output"/>'
    f'<Choices name="band" toName="output">{CHOICES}</Choices></View>'
)


def start() -> None:
    spec = find_spec("label_studio")
    assert spec
    assert spec.submodule_search_locations
    sys.path.insert(0, spec.submodule_search_locations[0])
    os.environ["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"
    django.setup()
    django.core.management.call_command("migrate", verbosity=0)


def two_clients() -> list[Any]:
    from organizations.models import Organization
    from rest_framework.test import APIClient
    from users.models import User

    users = [User.objects.create_user(email=f"r{n}@example.com", password="x") for n in range(2)]
    organization = Organization.create_organization(created_by=users[0], title="Team")
    organization.add_user(users[1])
    clients = [APIClient() for _ in users]
    for client, user in zip(clients, users, strict=True):
        user.active_organization = organization
        user.save()
        client.force_authenticate(user)
    return clients


def answer(band: str) -> list[dict[str, Any]]:
    return [
        {"from_name": "band", "to_name": "output", "type": "choices", "value": {"choices": [band]}}
    ]


def label_the_rest(project: int) -> None:
    from tasks.models import Annotation, Task
    from users.models import User

    untouched = list(Task.objects.filter(project=project, annotations=None))
    Annotation.objects.bulk_create(
        (
            Annotation(task=task, project_id=project, completed_by=user, result=answer("good"))
            for user in User.objects.all()
            for task in untouched
        ),
        batch_size=500,
    )


def main(size: int) -> None:
    from django.db import connection

    clients, projects = two_clients(), list[int]()

    def call(method: str, path: str, body: Any = None, who: int = 0) -> Any:
        options = {} if method == "get" else {"content_type": "application/json"}
        response = getattr(clients[who], method)(f"/api/{path}", body, **options)
        assert response.status_code < 300, (path, response.status_code)
        return response

    def new_project() -> float:
        described = {"title": "Speed", "label_config": LAYOUT, "maximum_annotations": 2}
        projects.append(call("post", "projects/", json.dumps(described)).json()["id"])
        body = json.dumps(list(work.cases(size)))
        return work.seconds(lambda: call("post", f"projects/{projects[-1]}/import", body))

    def get_ready() -> None:
        if connection.vendor == "postgresql":  # as autovacuum would have, by the time people start
            connection.cursor().execute("ANALYZE")

    def cycle(n: int) -> None:
        task = call("get", f"projects/{projects[0]}/next/", who=n % 2).json()["id"]
        call("post", f"tasks/{task}/annotations/", json.dumps({"result": answer("good")}), n % 2)

    def export() -> float:
        path = f"projects/{projects[0]}/export?exportType=JSON&download_all_tasks=true"
        return work.seconds(lambda: call("get", path).getvalue())

    work.obey(
        {
            "import": new_project,
            "open": get_ready,
            "cycle": work.turns(cycle),
            "finish": lambda: label_the_rest(projects[0]) or get_ready(),
            "export": export,
        }
    )


start()
main(int(sys.argv[1]))
