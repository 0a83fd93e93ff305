"""Anything that people do, in any order, leaves the data whole and every round able to finish."""

import random
from contextlib import suppress
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from accounts.members import add_member
from adjudication import reports, rulings
from adjudication.settling import settle_by_majority
from goldsmith.invariants import find_problems
from goldsmith_core.errors import Refused
from labeling.models.labels import Label
from labeling.models.rounds import Assignment, Slot
from labeling.review import skipping
from labeling.review.assignment import next_assignment
from labeling.review.labels import LabelChoice, save_labels
from labeling.review.leases import LEASE
from labeling.rounds import adjusting
from labeling.rounds.capacity import remove_member, stuck_cases
from labeling.rounds.opening import open_round
from tests.team import RUBRIC

STEPS = 70
NEEDED = ["claim", "label", "amend_or_answer_late", "expire", "remove", "rule", "reopen"]
OTHERS = ["set_aside", "come_back", "decide_otherwise", "decide_on_a_report", "settle", "steer"]
CHOICES = [*NEEDED * 2, *OTHERS, *["label"] * 4, "rule", "reopen", "come_back", "open_another"]


class Work:
    def __init__(self, team, clock, seed):
        random.seed(seed)
        self.team, self.clock, self.pick = team, clock, random.Random(seed).choice
        self.people = [team.first, team.second, team.third, team.lead]
        self.rubrics = [team.rubric, team.add_rubric(RUBRIC.replace("id: helpful", "id: safe"))]
        self.said = {}
        team.labelled("weak", "good")
        team.add_cases(4)
        team.open_round(*self.rubrics)

    def one_of(self, rows):
        if not rows:
            raise Refused
        return self.pick(rows.order_by("id"))

    def band(self):
        return self.pick(["bad", "weak", "good", "best"])

    def save(self, member, assignment, rubrics):
        for rubric in rubrics:
            save_labels(member, assignment, [LabelChoice(rubric.slug, band := self.band())])
            self.said[assignment.case_id, rubric.pk, member.user_id] = rubric.spec.band_for(band)

    def claim(self):
        next_assignment(self.pick(self.people))

    def label(self):
        if held := next_assignment(member := self.pick(self.people)):
            self.save(member, held, held.round.rubrics.all())

    def amend_or_answer_late(self):
        own = self.one_of(Assignment.objects.all())
        member = next(member for member in self.people if member.user_id == own.user_id)
        self.save(member, own, own.round.rubrics.order_by("id")[: self.pick([1, 2, 2])])

    def set_aside(self):
        own = self.one_of(Assignment.objects.exclude(state="done"))
        how = self.pick(["defer", "hand_back", "report"])
        getattr(skipping, how)(own, *["Cut off."] * (how == "report"))

    def expire(self):
        self.clock.shift(LEASE + timedelta(seconds=1))

    def remove(self):
        remove_member(self.pick(self.people), None)

    def come_back(self):
        for member in self.people[:3]:
            add_member(self.team.project, member.user.email, "reviewer")

    def rule(self):
        review = self.one_of(self.team.project.reviews.filter(complete=True))
        cause = self.pick(["product", "labelling", "rubric"])
        rulings.rule(review, self.team.lead.user, band=self.band(), cause=cause, reason="So.")

    def reopen(self):
        review = self.one_of(self.team.project.reviews.filter(current_ruling__gt=0))
        rulings.reopen(review, self.team.lead.user, reason="So.")

    def decide_otherwise(self):
        review = self.one_of(self.team.project.reviews.filter(complete=True))
        how = self.pick(["exclude", "another-label", "another-label", "answer"])
        rulings.decide(review, self.team.lead.user, how, {"band": "good", "reason": "So."})

    def decide_on_a_report(self):
        report = self.one_of(reports.open_reports(self.team.project))
        reports.decide(report, None, broken=self.pick([True, False]))

    def settle(self):
        settle_by_majority(self.team.rubric, None)

    def steer(self):
        round = self.one_of(self.team.project.rounds.all())
        state = self.pick(["open", "paused", "closed", None])
        adjusting.change_round(
            round, None, state=state, reviewers=None if state else round.reviewers + 1
        )

    def open_another(self):
        rubrics = self.rubrics[: self.pick([1, 2])]
        open_round(self.team.project, rubrics, again=self.pick([True, False]))

    def lost(self):
        columns = ("review__case", "rubric", "reviewer__user", "band")
        stored = {row[:3]: row[3] for row in Label.objects.order_by("id").values_list(*columns)}
        return self.said.items() - stored.items()

    def stuck_unannounced(self):
        """Let everyone work until they run out of cases. What is left must be reported as stuck."""
        rounds = self.team.project.rounds.exclude(state="closed")
        for round in rounds:
            adjusting.set_state(round, "open", None)
        self.expire()
        for member in self.people * 2:
            self.team.label_all(member, "good")
        return [
            (round.number, slot.case.key)
            for round in rounds
            for slot in round.slots.filter(state=Slot.State.OPEN)
            if slot.case_id not in stuck_cases(round)
        ]


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2))])
def test_verify_is_clean_after_every_step(team, seed):
    with time_machine.travel(timezone.now()) as clock:
        work, done = Work(team, clock, seed), []
        while len(done) < STEPS or not set(NEEDED) <= set(done):
            step = work.pick(CHOICES)
            with suppress(Refused):
                getattr(work, step)()
                done.append(step)
            assert (find_problems(), work.lost()) == ([], set()), (done, step)
        assert work.stuck_unannounced() == [], done
        assert find_problems() == []
