"""Totals that are stored so that pages need not count."""

from django.db import models

from accounts.models import Project


class Tally(models.Model):
    """A named total, or a part of one: see `labeling.tallies`."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    name = models.CharField(max_length=60)
    count = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(name="tallies_by_name", fields=["project", "name"])]
