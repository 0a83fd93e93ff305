"""A project with something in every state, built the same way twice but for what is hidden.

`secret` is 0 or 1. It decides the second reviewer's answers on incomplete cases, and the scores
that are hidden or sealed. Text that must stay within bounds carries a marker.
"""

import os
import random
from collections import defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime
from unittest import mock

import time_machine
from django.apps import apps
from django.core.cache import caches
from django.core.management.color import no_style
from django.db import connection, transaction

from accounts import invitations
from accounts.bearer import CallLimit
from accounts.members import set_operator
from accounts.models import Link
from adjudication import rulings
from adjudication.reports import open_reports
from labeling.review import skipping
from labeling.review.assignment import next_assignment
from labeling.review.labels import LabelChoice, save_labels
from labeling.rounds import adjusting
from labeling.rounds.capacity import remove_member
from tests.blindness import calibrating, exchanging, improving, judging, releasing
from tests.judging import judge_with
from tests.team import Team

# Who may ever see each marker. Nobody outside the project sees any.
MARKERS = {
    "MARK-shown": {"lead", "first", "third"},
    "MARK-own-note": {"first"},
    "MARK-hidden-note": set(),
    "MARK-open-note": {"lead"},
    "MARK-slice": {"lead"},
    "MARK-source-id": {"lead"},
    "MARK-unlisted-field": {"lead"},
    "MARK-open-reason": {"lead"},
    "MARK-hidden-reason": set(),
    "MARK-sealed-reason": set(),
    "second@support.example": {"lead"},
}
# Enough for each form and call that needs no particular thing to get past its validation.
COMMON = {
    "rubric": "helpful",
    "band": "good",
    "helpful-band": "good",
    "note": "",
    "problem": "Cut.",
}
RULING = {"band": "good", "cause": "rubric", "reason": "So.", "seen": "2.0"}


class World(Team):
    def __init__(self, secret):
        super().__init__()
        self.secret = secret
        set_operator(self.lead.user, True)
        self.outsider = Team("elsewhere").lead
        self.values = defaultdict(list, project=["support"], rubric=["helpful"], number=[1, 2])
        # By a part of a route's pattern: more query strings to GET it with, and bodies to send.
        self.queries, self.bodies = defaultdict(list), defaultdict(list)
        self._settle_some()
        self._leave_some_incomplete()
        self._score()
        self._name_requests()
        for part in (judging, calibrating, exchanging, releasing, improving):
            part.extend(self)

    def marked_case(self, split="tune", batch=""):
        number = self.project.cases.count() + 1
        return self.add_case(
            key=f"MARK-source-id-{number}",
            split=split,
            batch=batch,
            slices={"model": f"MARK-slice-{number % 2}"},
            input=f"MARK-shown question {number}",
            actual_output=f"Reply {number}",
            expected_output="MARK-unlisted-field",
        )

    def _settle_some(self):
        pairs = [("good", "good"), ("bad", "bad"), ("good", "best"), *[("weak", "good")] * 3]
        self.complete = [self.marked_case() for _ in pairs]
        self.sealed = [self.marked_case("held-out") for _ in pairs[:2]]
        bands = dict(zip(self.complete + self.sealed, pairs + pairs[:2], strict=True))
        self.open_round()
        self.label_all(self.first, lambda case: bands[case][0])
        while self.label(self.second, lambda case: bands[case][1], "MARK-open-note"):
            pass
        *_, self.disputed, ruled, asked = self.complete
        for case, cause in [(ruled, "rubric"), (asked, "product")]:
            rulings.rule(self.review(case), self.lead.user, band="good", cause=cause, reason="So.")

    def _leave_some_incomplete(self):
        """One case with the second reviewer's label alone, and two with two labels of three."""
        self.incomplete = [
            self.marked_case(split, "june") for split in ("tune", "held-out", "tune")
        ]
        round = self.open_round(reviewers=2)
        adjusting.raise_reviewers(round, 3, self.lead.user)
        hidden = LabelChoice(
            "helpful", ["good", "bad"][self.secret], f"MARK-hidden-note {self.secret}"
        )
        while assignment := next_assignment(self.second):
            if self.secret:  # in this world they also hesitated
                save_labels(self.second, assignment, [LabelChoice("helpful", "best", unclear=True)])
            save_labels(self.second, assignment, [hidden])
            self.values["assignment"] = [assignment.key]
        self.label(self.first, "good", "MARK-own-note")
        own = self.label(self.first, "good", "MARK-own-note")
        self.removed = self.add("removed")
        skipping.report(theirs := next_assignment(self.removed), "Garbled.")
        remove_member(self.removed, self.lead.user)
        held = [next_assignment(member) for member in (self.first, self.third)]
        self.values["assignment"] += [assignment.key for assignment in (own, theirs, *held)]

    def _score(self):
        scores = {case: (0.2 + n / 10, "MARK-open-reason") for n, case in enumerate(self.complete)}
        for case in [*self.incomplete, self.disputed, self.complete[-1]]:
            scores[case] = ([0.9, 0.1][self.secret], f"MARK-hidden-reason {self.secret}")
        for case in self.sealed:
            scores[case] = ([0.8, 0.3][self.secret], f"MARK-sealed-reason {self.secret}")
        self.judge = judge_with(self, scores)

    def _name_requests(self):
        cases = [self.complete[0], self.disputed, self.sealed[0], *self.incomplete[:2]]
        url = invitations.invite(self.project, "new@example.com", "reviewer", self.lead.user)
        self.values.update(
            case=[case.pk for case in cases],
            dispute=[self.review(case).pk for case in cases[1:]],
            judge=[self.judge.slug],
            member=[self.second.pk],
            invitation=[Link.objects.get(email="new@example.com").pk],
            report=[open_reports(self.project).get().pk],
            secret=[url.split("/")[-2]],
            uidb64=["MQ"],
            token=["set-password"],
            start=["0123456789abcde"],
        )
        self.queries["disputes/$"] += ["show=agreed", "show=ruled", "show=questions", "show=single"]
        self.bodies["settle/"] += [{}, {"how": "single", "single": "true"}]
        self.queries["feedback/"] += ["differing"]
        self.bodies["<uuid:assignment>"] += [COMMON]
        self.bodies["<int:dispute>"] += [RULING | {"decision": "rule"}]
        self.bodies["<int:report>"] += [{"broken": False}]
        self.bodies["rounds/"] += [{"state": "paused", "rubrics": ["helpful@1"], "reviewers": 4}]
        reworded = self.rubric.spec.as_yaml().replace("Wrong.", "False.")
        self.bodies["rubrics/"] += [{"yaml": reworded, "definition": reworded}]


@contextmanager
def world(secret):
    """A World on a fixed clock, ids and seed, which is gone afterwards. Yields it and the clock."""
    # Before the seed, since a first connection to Redis draws on it.
    for cache in [*caches.all(), CallLimit.cache]:
        cache.clear()
    source = random.Random(1)
    random.seed(1)
    with (
        mock.patch.object(os, "urandom", source.randbytes),
        mock.patch.object(random, "_urandom", source.randbytes),
        mock.patch("knox.crypto.generate_bytes", source.randbytes),
        time_machine.travel(datetime(2030, 1, 1, tzinfo=UTC), tick=False) as clock,
        transaction.atomic(),
    ):
        _restart_ids()
        yield World(secret), clock
        transaction.set_rollback(True)


def in_both(look):
    """What `look(world, clock)` returns in each of the two worlds."""
    seen = []
    for secret in (0, 1):
        with world(secret) as (here, clock):
            seen.append(look(here, clock))
    return seen


def _restart_ids():
    """PostgreSQL's sequences do not go back with a transaction."""
    models = [m for m in apps.get_models(include_auto_created=True) if not m._base_manager.exists()]
    tables = {model._meta.db_table for model in models}
    sequences = [s for s in connection.introspection.sequence_list() if s["table"] in tables]
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_by_name_sql(no_style(), sequences):
            cursor.execute(statement)
