"""What each copy stands for. A copy is no case, so none of these can be labelled or become gold."""

from django.db import models

from accounts.models import Project
from labeling.models.cases import Case
from metrics.judge.models import Copy


class Probe(models.Model):
    """A case, changed in one way that should not move its score."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="probes", db_index=False)
    kind = models.CharField(max_length=20)
    copy = models.OneToOneField(Copy, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(name="one_probe_a_kind", fields=["case", "kind"])]


class Pair(models.Model):
    """A good and a bad version of one answer, for every version of one rubric."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="pairs")
    rubric = models.CharField(max_length=60)  # its id
    key = models.CharField(max_length=400)
    differs = models.CharField(max_length=200, blank=True)
    good = models.OneToOneField(Copy, models.PROTECT, related_name="+")
    bad = models.OneToOneField(Copy, models.PROTECT, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_pair_an_id", fields=["project", "rubric", "key"])
        ]
