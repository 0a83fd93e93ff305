"""Many reviewers who label through the API at the same time. It needs no Django."""

from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import httpx2


def label_at_once(url, project, tokens):
    """Each token's owner labels until no case is left. Returns a count of the HTTP statuses."""

    def label_all(token):
        statuses = Counter()
        headers = {"Authorization": f"Bearer {token}"}
        with httpx2.Client(base_url=url, headers=headers, timeout=120) as api:
            asking = f"/api/v1/projects/{project}/next/"
            while (given := api.post(asking)).is_success and given.json()["id"]:
                label = {"rubric": "helpful", "band": "good"}
                saved = api.post(f"/api/v1/assignments/{given.json()['id']}/labels/", json=label)
                statuses[saved.status_code] += 1
                if not saved.is_success:
                    break
        return statuses + Counter([given.status_code])

    with ThreadPoolExecutor(len(tokens)) as pool:
        return sum(pool.map(label_all, tokens), Counter())


def count_cases(exported_labels):
    """How many cases have each (number of labels, number of different authors)."""
    authors = defaultdict(list)
    for label in exported_labels:
        authors[label["case"]].append(label["reviewer"])
    return Counter((len(names), len(set(names))) for names in authors.values())
