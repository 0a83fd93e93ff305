"""The addresses of the pages of batches."""

from django.urls import reverse

from accounts.models import Project


def batches_path(project: Project, judge: str) -> str:
    return reverse("batches", args=[project.slug], query={"judge": judge})


def batch_path(project: Project, judge: str, batch: str) -> str:
    return reverse("batch", args=[project.slug], query={"judge": judge, "batch": batch})
