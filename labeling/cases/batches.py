"""Finding a batch by its name."""

from accounts.models import Project
from goldsmith_core.errors import Refused
from labeling.models.cases import Batch


def find_batch(project: Project, name: str) -> Batch:
    batches = project.batches.order_by("name")
    if batch := batches.filter(name=name).first():
        return batch
    known = ", ".join(repr(batch.name) for batch in batches[:20]) or "none yet"
    raise Refused(f"{project.slug} has no batch {name!r}. Its batches: {known}.")


def batch_if_named(project: Project, name: str | None) -> Batch | None:
    return None if name is None else find_batch(project, name)
