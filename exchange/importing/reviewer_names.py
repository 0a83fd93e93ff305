"""The name under which a person's labels are stored, however a file or a lead spells it."""

import hmac

from accounts.models import Project
from exchange.files.labels import person_named


class ReviewerNames:
    def __init__(self, project: Project) -> None:
        self.project = project
        known = project.reviewers.values_list("name", flat=True)
        self.names = {person_named(name): name for name in known}
        self.erased = dict(
            project.reviewers.exclude(former_name="").values_list("former_name", "name")
        )

    def of(self, written: str) -> str:
        # The desk names a member by their address in lower case, even one who joins later.
        key = person_named(written)
        if key not in self.names:
            erased_as = self.erased.get(hash_of_name(self.project, key))
            self.names[key] = erased_as or (key if "@" in key else written)
        return self.names[key]


def hash_of_name(project: Project, name: str) -> str:
    return hmac.digest(project.key.encode(), person_named(name).encode(), "sha256").hex()
