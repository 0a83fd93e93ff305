"""A day's work in the world, step by step, with nothing rolled back.

The sweep of routes undoes each request, so it cannot find a leak that takes two: an amendment that
changes a count, say, or a closed round that frees a label. No step here completes a case that has
a hidden label, so the two worlds must look the same throughout.
"""

from django.core.files.uploadedfile import SimpleUploadedFile

from labeling.review.assignment import next_assignment
from labeling.review.labels import LabelChoice, save_labels
from tests.blindness.routes import send
from tests.metrics.calibration.scored import label

API, PAGES = "/api/v1/projects/support/", "/p/support/"
# What the lead reads after each of their own steps and after each reviewer's turn.
WATCHED = ["rounds/", "disputes/", "cases/", "audit/", "judges/recorded/scores/"]


class Day:
    """Takes the steps, and keeps all that each one disclosed."""

    def __init__(self, world, clock):
        self.world, self.clock, self.disclosed = world, clock, {}
        members = {role: getattr(world, role) for role in ("lead", "first", "third")}
        self.clients = {role: (world.pages(m), world.api(m)) for role, m in members.items()}

    def do(self, role, method, path, body=None, **how):
        """A step that must succeed: one that both worlds refuse would prove nothing."""
        self.clock.shift(1)
        client = self.clients[role][path.startswith("/api/")]
        response, text = send(client, method, path, body, **how)
        assert response.status_code < 300, (role, method, path, text[-500:])
        self.disclosed[role, len(self.disclosed), f"{method} {path}"] = text
        return response

    def lead(self, method, path, body=None, **how):
        response = self.do("lead", method, API + path, body, **how)
        self.watch()
        return response

    def watch(self):
        for path in WATCHED:
            self.do("lead", "get", API + path)

    def claim(self, role):
        """The address of the reviewer's next assignment."""
        key = self.do(role, "post", f"{API}next/").json()["id"]
        return f"/api/v1/assignments/{key}/"

    def label(self, role, assignment, band):
        self.do(role, "post", f"{assignment}labels/", {"rubric": "helpful", "band": band})
        self.do(role, "get", f"{PAGES}labels/")
        self.watch()

    def upload(self, kind, text, **options):
        file = SimpleUploadedFile("guess.csv", text.encode())
        self.lead("post", "imports/", {"file": file, "kind": kind} | options, format="multipart")

    def seen_by(self, role):
        return {step: text for step, text in self.disclosed.items() if step[0] == role}


def the_lead_cancels_a_sheet(day):
    day.do("lead", "post", f"{PAGES}rounds/2/sheets/1/cancel/")


def reviewers_guess_and_amend(day):
    """Each band agrees with the hidden label in one world, and disputes it in the other."""
    day.label("first", own := day.claim("first"), "good")
    day.do("first", "get", f"{PAGES}feedback/")
    day.label("first", own, "bad")


def a_reviewer_sets_cases_aside(day):
    day.do("third", "post", f"{day.claim('third')}defer/")
    day.do("third", "post", f"{day.claim('third')}hand-back/")
    day.do("third", "post", f"{day.claim('third')}report/", {"problem": "Cut."})
    report = day.do("lead", "get", f"{API}reports/").json()["results"][-1]
    day.lead("post", f"reports/{report['id']}/", {"broken": False})


def the_lead_steers_and_labels(day):
    day.lead("patch", "rounds/2/", {"state": "paused"})
    day.lead("patch", "rounds/2/", {"state": "open", "reviewers": 4, "offer_again": True})
    for case in day.world.incomplete:
        day.do("lead", "get", f"{PAGES}cases/{case.pk}/")
    day.label("lead", own := day.claim("lead"), "good")
    day.label("lead", own, "bad")


def the_lead_closes_a_round_with_one_label_and_opens_another(day):
    world = day.world
    day.lead("patch", "rounds/2/", {"state": "paused"})
    case = world.add_case(batch="lone")
    terms = {"rubrics": ["helpful@1"], "batch": "lone"}
    number = day.lead("post", "rounds/", terms).json()["id"]
    hidden = LabelChoice(
        "helpful", ["good", "bad"][world.secret], f"MARK-hidden-note {world.secret}"
    )
    save_labels(world.second, next_assignment(world.second), [hidden])
    day.lead("patch", f"rounds/{number}/", {"state": "closed"})
    day.do("lead", "get", f"{PAGES}cases/{case.pk}/")
    day.do("lead", "get", f"{API}exports/?kind=labels")
    day.lead("post", "rounds/", terms | {"reviewers": 3})
    day.label("third", day.claim("third"), "good")


def the_lead_imports_guesses(day):
    waiting, sealed = day.world.incomplete[0].key, day.world.sealed[0].key
    day.upload("labels", f"case,reviewer,label\n{waiting},outsider,good")
    day.upload("scores", f"case,score\n{waiting},0.9\n{sealed},0.8", judge="guessed")


def the_lead_settles_for_single_labels_and_gets_a_second_opinion(day):
    """Only the imported label that is named becomes gold. The other stays hidden, like the label
    that a closed round left, and like a colleague's answer to the round that follows."""
    world = day.world
    settled, unsettled = world.add_cases(2, batch="single")
    label(world, {settled: ["good"]})
    day.lead("patch", "rounds/4/", {"state": "paused"})
    assert day.lead("post", "rubrics/helpful/settle/", {"how": "single"}).json()["settled"] == 1
    label(world, {unsettled: [["good", "bad"][world.secret]]})
    for path in ("disputes/", f"cases/{unsettled.pk}/"):
        day.do("lead", "get", PAGES + path)
    day.lead("post", "rounds/", {"rubrics": ["helpful@1"], "second_opinion": True})
    label(world, {settled: [["good", "bad"][world.secret]]})  # its author amends it meanwhile
    day.do("third", "get", day.claim("third"))
    for path in ("agreement/?rubric=helpful", "exports/?kind=labels", "disputes/?show=single"):
        day.do("lead", "get", API + path)


def the_lead_rewords_the_rubric_and_removes_the_author(day):
    reworded = day.world.rubric.spec.as_yaml().replace("Wrong.", "Untrue.")
    day.lead("post", "rubrics/", {"definition": reworded, "wording_only": True})
    day.lead("delete", f"members/{day.world.second.pk}/")
    for path in ("agreement/?rubric=helpful", "exports/?kind=labels", "exports/?kind=gold"):
        day.do("lead", "get", API + path)


STEPS = [
    the_lead_cancels_a_sheet,
    reviewers_guess_and_amend,
    a_reviewer_sets_cases_aside,
    the_lead_steers_and_labels,
    the_lead_closes_a_round_with_one_label_and_opens_another,
    the_lead_imports_guesses,
    the_lead_settles_for_single_labels_and_gets_a_second_opinion,
    the_lead_rewords_the_rubric_and_removes_the_author,
]


def spend_a_day(world, clock):
    day = Day(world, clock)
    for step in STEPS:
        step(day)
    return day
