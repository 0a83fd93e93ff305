"""One fixed cast, so that a test reads as a story: a lead, three reviewers and a rubric."""

from django.test import Client
from rest_framework.test import APIClient

from accounts.members import add_member
from accounts.projects import create_project
from accounts.tokens import create_token
from labeling import tallies
from labeling.cases.identity import digest_of
from labeling.models.cases import Batch, Case
from labeling.models.labels import CaseReview
from labeling.review.assignment import next_assignment
from labeling.review.labels import LabelChoice, save_labels
from labeling.rounds.opening import open_round
from labeling.rubrics.versions import add_rubric, read_rubric

RUBRIC = """
id: helpful
name: Helpful replies
construct: Does the reply settle the customer's question?
excludes: [tone]
fields: [input, actual_output]
acceptable_from: 6
bands:
  - {name: bad, scores: [0, 2], description: Wrong.}
  - {name: weak, scores: [3, 5], description: Leaves the question open.}
  - {name: good, scores: [6, 8], description: Right but for a detail.}
  - {name: best, scores: [9, 10], description: Right and complete.}
"""


class Team:
    def __init__(self, slug="support", held_out=0.5):
        self.project = create_project(slug, held_out=held_out)
        self.lead = self.add("lead", "lead")
        self.first, self.second, self.third = map(self.add, ["first", "second", "third"])
        self.rubric = self.add_rubric(RUBRIC)

    def add(self, name, role="reviewer"):
        return add_member(self.project, f"{name}@{self.project.slug}.example", role)

    def add_rubric(self, text, **options):
        return add_rubric(self.project, read_rubric(text, "rubric.yaml"), **options)

    def add_case(self, *, key="", split="tune", group=None, slices=None, batch="", **content):
        number = self.project.cases.count() + 1
        content = content or {"input": f"Question {number}", "actual_output": f"Reply {number}"}
        tallies.add(self.project.pk, {tallies.CASES: 1})
        return Case.objects.create(
            project=self.project,
            batch=Batch.objects.get_or_create(project=self.project, name=batch)[0],
            key=key or f"c{number}",
            content=content,
            digest=digest_of(content),
            slices=slices or {},
            group=group or f"g{number}",
            split=split,
        )

    def add_cases(self, count, **details):
        return [self.add_case(**details) for _ in range(count)]

    def open_round(self, *rubrics, **options):
        return open_round(self.project, rubrics or [self.rubric], **options)[0]

    def label(self, member, band, note=""):
        """Label the member's next case. `band` is a name, or a function from a case to one."""
        if assignment := next_assignment(member):
            name = band(assignment.case) if callable(band) else band
            choices = [LabelChoice(str(r), name, note) for r in assignment.round.rubrics.all()]
            save_labels(member, assignment, choices)
        return assignment

    def label_all(self, member, band):
        while self.label(member, band):
            pass

    def labelled(self, *bands, **details):
        """The case review of a new case that the first, second… reviewer gave these bands."""
        case = self.add_case(**details)
        self.open_round(cases=[case.pk], reviewers=max(2, len(bands)))
        for member, band in zip([self.first, self.second, self.third], bands, strict=False):
            assert self.label(member, band).case == case
        return self.review(case)

    def review(self, case):
        return CaseReview.objects.get(case=case, rubric=self.rubric.labels_version_id)

    def pages(self, member):
        client = Client()
        client.force_login(member.user, "django.contrib.auth.backends.ModelBackend")
        return client

    def api(self, member):
        client = APIClient()
        client.default_format = "json"
        client.credentials(HTTP_AUTHORIZATION=f"Bearer {create_token(member.user, None)}")
        return client
