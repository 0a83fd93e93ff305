"""Finding a batch by its name, and what kind of batch it is."""

import re
from enum import StrEnum

from accounts.models import Project
from goldsmith_core.errors import Refused
from labeling.models.cases import Batch, Split, batch_in_words

BATCH_NAME = re.compile(r"\w[\w .-]{0,59}")


class Use(StrEnum):
    """What an import's cases are for."""

    CALIBRATE = "calibrate"
    MONITOR = "monitor"
    EXPERIMENT = "experiment"


def find_batch(project: Project, name: str) -> Batch:
    batches = project.batches.order_by("name")
    if batch := batches.filter(name=name).first():
        return batch
    known = ", ".join(repr(batch.name) for batch in batches[:20]) or "none yet"
    raise Refused(f"{project.slug} has no batch {name!r}. Its batches: {known}.")


def batch_if_named(project: Project, name: str | None) -> Batch | None:
    return None if name is None else find_batch(project, name)


def is_monitor_batch(batch: Batch) -> bool:
    return not batch.cases.exclude(split=Split.MONITOR).exists()


def use_of(project: Project, name: str, *, monitor: bool = False, experiment: bool = False) -> Use:
    """What cases imported into this batch would be for. A named batch stays what it is.

    No watch would show a batch that mixed monitor cases with others, so that is refused.
    """
    if name and not BATCH_NAME.fullmatch(name):
        raise Refused(
            f"{name!r} cannot name a batch: use up to 60 letters, digits, spaces, dots, - and _."
        )
    if experiment and not name:
        raise Refused("Give the experiment's batch a name, such as prompt-b.")
    asked = Use.EXPERIMENT if experiment else Use.MONITOR if monitor else Use.CALIBRATE
    batch = project.batches.filter(name=name).first()
    if batch is None:
        return asked
    if asked == Use.CALIBRATE and not name:
        if batch.experiment:
            raise Refused(f"Name a batch: {batch} is left out as an experiment.")
        return asked
    if not is_monitor_batch(batch):
        if asked == Use.CALIBRATE:
            return asked
        raise Refused(f"Name a new batch: {batch} holds cases that calibrate the judge.")
    if experiment and not batch.experiment:
        raise Refused(f"Name a new batch, or leave {batch} out first: it is no experiment.")
    return Use.EXPERIMENT if batch.experiment else Use.MONITOR


def use_in_words(use: Use, name: str) -> str:
    where = {
        Use.CALIBRATE: "to calibrate the judge. They join the tune and held-out splits, unless the "
        "file gives a split, and no watch shows them",
        Use.MONITOR: "as your application's real answers. A watch shows them, and they never "
        "calibrate the judge",
        Use.EXPERIMENT: "as an experiment. They raise no alarm, and neither calibrate nor refute "
        "the judge",
    }
    return f"The cases go into {batch_in_words(name) if name else 'the project'}, {where[use]}."
