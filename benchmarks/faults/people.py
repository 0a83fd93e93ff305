"""Reviewers and a lead who work over HTTP, retry after a failure, and note what was confirmed."""

import random
import threading
import time
from collections import Counter
from typing import Any

import httpx2

BANDS = ["bad", "good", "good", "good"]


class People:
    def __init__(self, urls: list[str]) -> None:
        self.urls = urls
        self.labels: list[str] = []  # each acknowledged label's note, which is unique
        self.rulings: list[str] = []
        self.statuses: Counter[Any] = Counter()
        self.going_home = threading.Event()

    def call(self, client: httpx2.Client, method: str, path: str, body: Any = None) -> Any:
        """As a load balancer would: either web process, until one answers."""
        while True:
            try:
                response = client.request(
                    method, f"{random.choice(self.urls)}/api/v1/{path}", json=body
                )
                self.statuses[response.status_code] += 1
                if response.status_code < 500:
                    return response
            except httpx2.TransportError:
                self.statuses["no answer"] += 1
            time.sleep(0.5)

    def review(self, token: str) -> None:
        with _client(token) as client:
            while not self.going_home.wait(random.uniform(0.5, 2)):
                if key := self.call(client, "POST", "projects/p/next/").json()["id"]:
                    label = {"rubric": "helpful", "band": random.choice(BANDS), "note": key}
                    saved = self.call(client, "POST", f"assignments/{key}/labels/", label)
                    assert saved.status_code == 201, saved.text
                    self.labels.append(key)

    def rule(self, token: str) -> None:
        with _client(token) as client:
            while not self.going_home.wait(1):
                for dispute in self.call(client, "GET", "projects/p/disputes/").json()["results"][
                    :5
                ]:
                    ruling = {"band": "good", "cause": "rubric", "reason": f"On {dispute['id']}."}
                    path = f"disputes/{dispute['id']}/ruling/"
                    # A 409 means that an earlier try got through, though its answer did not.
                    if self.call(client, "POST", path, ruling).status_code == 201:
                        self.rulings.append(ruling["reason"])


def _client(token: str) -> httpx2.Client:
    return httpx2.Client(headers={"Authorization": f"Bearer {token}"}, timeout=30)
