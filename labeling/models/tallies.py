"""Totals that are stored so that pages need not count."""

from django.db import models

from accounts.models import Project


class Tally(models.Model):
    """A part of a named total. `labeling.tallies` says why a total can have several."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    name = models.CharField(max_length=60)
    count = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(name="tallies_by_name", fields=["project", "name"])]
