"""What a lead should do next. Home, the report, `status` and `assess` all show this."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal
from urllib.parse import urlencode

from django.urls import reverse
from typing_extensions import TypedDict

from accounts.members import team
from accounts.models import Member, Project
from adjudication import queue
from adjudication.gold import gold_for
from adjudication.reports import open_reports
from adjudication.settling import with_a_lone_import
from goldens.releases.status import drifted, release_status
from goldsmith.status.gating import can_gate, is_in_ci
from goldsmith_core.plurals import counted
from labeling import tallies
from labeling.models.cases import Split
from labeling.models.labels import Exposure
from labeling.models.rounds import Round
from labeling.models.rubrics import Rubric
from labeling.review.desk import workload
from labeling.rounds.starting import FIRST_SAMPLE, labelled_alone, unfinished_rounds
from labeling.rubrics.versions import latest_rubrics
from labeling.sheets.states import sheets_out
from metrics.calibration.calibrations import fixed_threshold
from metrics.calibration.gold_set import gold_set_for
from metrics.calibration.held_out.outlook import still_to_run
from metrics.calibration.held_out.verifying import next_check
from metrics.calibration.models import Check, Verification
from metrics.calibration.scored_gold import GoldReader, scored_gold_of
from metrics.diagnostics.failure_kinds import bad_cases
from metrics.diagnostics.ranking import ranked
from metrics.judge.definitions import outdated
from metrics.judge.judges import latest_judges
from metrics.judge.models import Judge, Policy
from metrics.judge.policies import HOW_TO_ADD
from metrics.report.planning.labels_needed import labels_needed_by
from metrics.report.planning.plans import unlabelled
from metrics.report.result import JudgeResult
from metrics.runs.models import Run
from metrics.runs.renewal import can_be_renewed
from metrics.runs.scores import calls_a_model

Step = Literal[
    "import", "rubric", "plan", "label", "wait", "rule", "settle", "judge", "run", "scores",
    "errors", "threshold", "second-opinion", "verify", "release", "watch", "report", "done",
    "kinds", "invite", "stop",
]  # fmt: skip
FIRST_BUDGET = {"amount": 2, "unit": "hours"}
LIKELY_ENOUGH = 0.5  # with a lower chance of being verified, label what is left first
# Among the steps of several criteria, lower comes first, and any other is 0. Labels are asked for
# once every criterion has a judge worth checking, so that one round can serve them all.
STEP_ORDER = {"errors": -1, "plan": 1, "second-opinion": 2, "import": 3, "watch": 4, "done": 5}
# The steps of a judge that the labels at hand cannot take further, or that needs no more.
BEFORE_A_GATE = ("errors", "plan", "second-opinion", "import", "release", "watch", "done")
PASTE = "Its scores were imported. To gate CI, paste its prompt."
ENOUGH_TO_GROUP = 5  # bad `tune` answers, to look for kinds of failure in
MOST_TO_OFFER_KINDS = 2 * FIRST_SAMPLE  # labelled cases; reading more would hold up every visit
MOST_JUDGES = 10  # of one rubric; the newest are read


class NextStep(TypedDict):
    step: Step
    why: str
    action: str  # the words on its button
    url: str
    command: str
    judge: str  # the judge that it is about, if any


@dataclass(frozen=True)
class Advisor:
    project: Project
    viewer: Member | None = None
    read_gold: GoldReader | None = scored_gold_of  # None in a project where that is too slow
    _read: dict[Rubric, list[JudgeResult]] = field(default_factory=dict, init=False)

    def next_step(self, result: JudgeResult | None = None) -> NextStep:
        """For the project, or for the one judge whose report is open."""
        if result and result.state == "refuted":
            return self._judge(result)
        if (
            waiting := self._start()
            or self._run(result)
            or self._unread(result)
            or self._labelling()
        ):
            return waiting
        if result:
            step = self._judge(result)
            # Only then are the other judges read.
            if step["step"] not in BEFORE_A_GATE or not calls_a_model(result.judge):
                return step
            gate = can_gate(result) and self._gate(result.judge)
            return gate or self._for_another_criterion(result.judge, step) or step
        if self.read_gold is None:
            why = "The report says how each judge does, and what to do next."
            return self._to("report", why, "Read the report", "assessment")
        steps = {rubric: self._rubric(rubric) for rubric in latest_rubrics(self.project)}
        step = self._of_all(steps)
        return (step["step"] in (*BEFORE_A_GATE, "judge") and self._gate()) or step

    def also(self, step: NextStep) -> list[NextStep]:
        """What else a lead may want to do while people label, beside the next step."""
        offers = [self._kinds(rubric, bad) for rubric, bad in self._bad_answers.items()]
        if unfinished_rounds(self.project).exists():
            offers.append(self._stop("A few dozen labels are enough to try a judge on."))
        is_checked = Check.objects.filter(judge__project=self.project).exists()
        if labelled_alone(self.project) and not is_checked:
            why = "A second person catches slips, and shows how far people agree."
            offers.append(self._to("invite", why, "Invite a colleague", "invite-colleague"))
        return [offer for offer in offers if offer["url"] != step["url"]]

    @cached_property
    def _bad_answers(self) -> dict[Rubric, list[int]]:
        """Of each rubric that has enough, early in its labelling and before it has a judge."""
        if self.read_gold is None or not self.project.rounds.exists():
            return {}
        judged = {
            judge.rubric.slug for judge in latest_judges(self.project) if calls_a_model(judge)
        }
        rubrics = [r for r in latest_rubrics(self.project) if r.slug not in judged]
        totals = tallies.read(self.project.pk)
        bad = {
            rubric: bad_cases(gold_set_for(rubric))
            for rubric in rubrics
            if queue.counts_under(rubric, totals)["complete"] <= MOST_TO_OFFER_KINDS
            if sum(not gold.acceptable for gold in gold_for(rubric).values()) >= ENOUGH_TO_GROUP
        }
        return {rubric: ids for rubric, ids in bad.items() if len(ids) >= ENOUGH_TO_GROUP}

    def _unread(self, result: JudgeResult | None) -> NextStep | None:
        """Bad answers come first until they have been read, or there is a kind or a judge."""
        for rubric, bad in () if result else self._bad_answers.items():
            shown = Exposure.objects.filter(rubric=rubric.labels_version_id)
            is_unread = len({*bad} - {*shown.values_list("case", flat=True)}) >= ENOUGH_TO_GROUP
            if is_unread and not (
                self.project.failure_kinds.exists() or self.project.judges.exists()
            ):
                return self._kinds(rubric, bad)
        return None

    def _kinds(self, rubric: Rubric, bad: list[int]) -> NextStep:
        why = (
            f"{len(bad):,} bad answers under “{rubric.spec.name}” are ready to read with their "
            "notes. Say what went wrong in each, and each kind can become a criterion."
        )
        command, action = f"errors notes {{P}} --rubric {rubric.slug}", "Group the bad answers"
        return self._to("kinds", why, action, "failures", rubric.slug, command=command)

    def _stop(self, why: str) -> NextStep:
        return self._to("stop", why, "Stop labelling", "stop-labelling")

    def _for_another_criterion(self, judge: Judge, own: NextStep) -> NextStep | None:
        """A judge to write or run, which comes before more labels for this one."""
        if self.read_gold is None or STEP_ORDER.get(own["step"], 0) <= 0:
            return None
        others = (each for each in latest_rubrics(self.project) if each.slug != judge.rubric.slug)
        return next((s for s in map(self._rubric, others) if s["step"] in ("judge", "run")), None)

    def _gate(self, including: Judge | None = None) -> NextStep | None:
        """One release of each criterion's best judge, unless CI has that already.

        It is provisional only if every criterion has a judge, and none has a nearer step.
        """
        if self.read_gold is None:
            return None
        best = [self._best_to_gate(rubric) for rubric in latest_rubrics(self.project)]
        ready = [each for each in best if each and (all(best) or each.state == "verified")]
        judges = [each.judge for each in ready]
        unproven = [each.judge.slug for each in ready if each.state != "verified"]
        if not (unproven or len(ready) > 1) or (including and including not in judges):
            return None
        if is_in_ci(judges, self.read_gold):
            return None
        names = [judge.slug for judge in judges]
        command = f"release {{P}} {' '.join(f'--judge {name}' for name in names)}"
        why, action = (
            f"{', '.join(names)} are verified, and not yet one test in your CI.",
            "Release them",
        )
        if unproven:
            why = (
                f"The labels at hand cannot verify {', '.join(unproven)}. You can accept what was "
                "measured and gate CI now, then go on labelling or improving."
            )
            action, command = "Release provisionally", f"{command} --provisional"
        return self._to("release", why, action, "releases", command=command, judge=names)

    def _best_to_gate(self, rubric: Rubric) -> JudgeResult | None:
        results = [each for each in self._results(rubric) if calls_a_model(each.judge)]
        best = _most_urgent(results) if results else None
        return (
            best if best and can_gate(best) and self._judge(best)["step"] in BEFORE_A_GATE else None
        )

    def _results(self, rubric: Rubric) -> list[JudgeResult]:
        """Of its judges, the newest first."""
        assert self.read_gold
        if rubric not in self._read:
            judges = [j for j in latest_judges(self.project) if j.rubric.slug == rubric.slug]
            newest = sorted(judges, key=lambda judge: -judge.pk)[:MOST_JUDGES]
            self._read[rubric] = [JudgeResult(self.read_gold(judge)) for judge in newest]
        return self._read[rubric]

    def _of_all(self, steps: dict[Rubric, NextStep]) -> NextStep:
        """The most pressing criterion's step, which names the others that are at the same one."""
        first = min(steps, key=lambda rubric: STEP_ORDER.get(steps[rubric]["step"], 0))
        step = steps[first]
        alike = [
            f"“{rubric.spec.name}”"
            for rubric, other in steps.items()
            if rubric != first
            and (other["step"], other["action"]) == (step["step"], step["action"])
        ]
        if alike and step["step"] != "done":
            step["why"] += f" This is also the next step for {', '.join(alike)}."
        return step

    def _to(
        self,
        step: Step,
        why: str,
        action: str,
        *route: str | int,
        command: str = "",
        **query: object,
    ) -> NextStep:
        """In `command`, {P} stands for the project. Without one, the step needs the browser."""
        name, *arguments = route
        url = reverse(str(name), args=[self.project.slug, *arguments])
        command = f"goldsmith {command.format(P=self.project.slug)}" if command else ""
        return {
            "step": step,
            "why": why,
            "action": action,
            "url": f"{url}?{urlencode(query, doseq=True)}" if query else url,
            "command": command or f"goldsmith serve  # then open {url}",
            "judge": "",
        }

    def _start(self) -> NextStep | None:
        if not tallies.some(self.project.pk, [tallies.CASES])[tallies.CASES]:
            why, command = "There are no answers yet.", "import cases {P} FILE"
            return self._to("import", why, "Import answers", "upload", command=command)
        if not self.project.rubrics.exists():
            why, command = "Nothing says yet what a good answer is.", "rubric add {P} FILE"
            return self._to("rubric", why, "Write a rubric", "new-rubric", command=command)
        return None

    def _run(self, result: JudgeResult | None) -> NextStep | None:
        slugs = [judge.slug for judge in latest_judges(self.project)]  # a proposal's are trials
        runs = self.project.runs.filter(purpose="", batch=None)
        runs = runs.filter(judge=result.judge) if result else runs.filter(judge__slug__in=slugs)
        checking = Verification.objects.filter(run__in=runs).select_related("run").last()
        run = checking.run if checking else runs.filter(state=Run.State.RUNNING).last()
        if run is None:
            return None
        done = run.cached + run.scored + run.unscored
        why = f"{run.judge.slug} has judged {done:,} of {counted(run.total, 'answer')}."
        why += " The check follows when it is done." * bool(checking)
        command = f"judge status {{P}} {run.number} --wait"
        return self._to("wait", why, "Follow the run", "judge-run", run.number, command=command)

    def _labelling(self) -> NextStep | None:
        totals = tallies.read(self.project.pk)
        rounds = self.project.rounds.exclude(state=Round.State.CLOSED).order_by("number")
        to_come = {
            number: count
            for pk, number in rounds.values_list("pk", "number")
            if (count := totals[tallies.wanted(pk)] - totals[tallies.filled(pk)])
        }
        waits = f"Round {min(to_come, default=0)} waits for labels."
        people = team(self.project)
        viewer = self.viewer or (people[0] if to_come and len(people) == 1 else None)
        if to_come and (workload(viewer)["left"] if viewer else not people):
            return self._to("label", f"{waits} Some are yours to give.", "Go to the desk", "desk")
        counts = queue.counts(self.project, totals).total
        if blocking := counts["blocking"]:
            why = (
                f"People disagree on whether {counted(blocking, 'answer is', 'answers are')} good."
            )
            return self._to("rule", why, "Decide", "disputes", command="dispute list {P}")
        if reported := open_reports(self.project).count():
            why = f"Reviewers reported {counted(reported, 'case')} as broken."
            return self._to("rule", why, "Decide on them", "reports")
        if sheet := to_come and sheets_out(round__project=self.project).first():
            why = f"Round {sheet.round.number} waits for the sheet of {sheet.reviewer.name}."
            command = "import labels {P} FILE"
            return self._to("label", why, "Upload it", "round", sheet.round.number, command=command)
        if to_come and rounds.filter(
            sheets=None, number__in=to_come, reviewers__gt=len(people), had_overlap=True
        ):
            return self._stop(
                "Your labels wait for a colleague who has not joined. You can go on without them."
            )
        if to_come:
            return self._to("label", waits, "Follow the round", "round", min(to_come))
        if asked := counts["questions"]:
            why = f"{counted(asked, 'question')} about what the product should do must be answered."
            return self._to("rule", why, "See the questions", "disputes", show="questions")
        return None

    def _rubric(self, rubric: Rubric) -> NextStep:
        if with_a_lone_import(rubric).exists():
            why = "Some answers have one imported label, which counts only once you accept it."
            command = f"settle {{P}} --rubric {rubric.slug} --single"
            return self._to("settle", why, "Accept the labels", "disputes", command=command)
        if not queue.counts_under(rubric, tallies.read(self.project.pk))["complete"]:
            return self._plan(rubric, f"No answer has a verdict on “{rubric.spec.name}” yet.")
        if not (results := self._results(rubric)):
            return self._first_judge(rubric)
        chosen, runnable = _most_urgent(results), [r for r in results if calls_a_model(r.judge)]
        is_imported = not calls_a_model(chosen.judge) and chosen.state != "refuted"
        if (
            runnable
            and is_imported
            and self._judge(chosen)["step"] in ("errors", "judge", "import")
        ):
            chosen = _most_urgent(runnable)  # only such a judge leads to a gate
        step, slug = self._judge(chosen), chosen.judge.slug
        if len(latest_judges(self.project)) > 1 and slug not in step["why"]:
            step["why"] = f"{slug}: {step['why']}"
        return step

    def _first_judge(self, rubric: Rubric) -> NextStep:
        why = f"No judge has scored the answers on “{rubric.spec.name}” yet."
        if not Policy.objects.exists():
            return self._connect("judge", f"{why} One needs a model.")
        command = f"judge first {{P}} --rubric {rubric.slug}"
        return self._to("judge", why, "Run a judge", "new-report", rubric.slug, command=command)

    def _connect(self, step: Step, why: str) -> NextStep:
        page = "connect-model" if self.viewer and self.viewer.user.is_operator else "judges"
        command = HOW_TO_ADD.removeprefix("goldsmith ")
        return self._to(step, why, "Connect a model", page, command=command)

    def _plan(self, rubric: Rubric, why: str, judge: str = "") -> NextStep:
        command = f"plan {{P}} --rubric {rubric.slug}{judge and f' --judge {judge}'} --hours 2"
        query = FIRST_BUDGET | {"rubric": str(rubric), "judge": judge}
        return self._to("plan", why, "Plan the labelling", "plan", command=command, **query)

    def _judge(self, result: JudgeResult) -> NextStep:
        step = self._scoring(result) or self._change(result) or self._proof(result)
        return step | {"judge": str(result.judge)}

    def _scoring(self, result: JudgeResult) -> NextStep | None:
        judge, name = result.judge, str(result.judge)
        [latest] = (r for r in latest_rubrics(self.project) if r.slug == judge.rubric.slug)
        changes = [] if can_be_renewed(judge) else outdated(judge)
        if changes or latest != judge.rubric:
            why = "; ".join(changes) or "its rubric has changed"
            return self._edit(judge, "judge", f"{judge.slug} needs a new version: {why}.")
        if not _has_to_run(result):
            return None
        answers = counted(result.left_out["to_score"], "labelled answer")
        why = f"{judge.slug} has yet to score {answers}."
        run = judge.runs.filter(purpose="").order_by("number").last()
        if run and run.state == Run.State.STOPPED and not can_be_renewed(judge):
            why, command = f"{why} {run.why}", f"judge resume {{P}} {run.number} --wait"
            return self._to(
                "run", why, "See why it stopped", "judge-run", run.number, command=command
            )
        command = f"judge run {{P}} --judge {name} --labelled --split tune --wait"
        query = {"split": Split.TUNE.value, "labelled": "on"}
        return self._to("run", why, "Run the judge", "judge-plan", name, command=command, **query)

    def _change(self, result: JudgeResult) -> NextStep | None:
        judge = result.judge
        if result.state == "refuted":
            return self._edit(judge, "errors", f"Later answers refute {judge.slug}. Change it.")
        if result.state == "verified":
            return None
        if result.beyond_labels and result.state == "measured" and not calls_a_model(judge):
            return self._paste(judge, "errors", labels_needed_by(result).headline)
        if result.beyond_labels:
            return self._edit(judge, "errors", labels_needed_by(result).headline)
        better, is_fixed = result.better, fixed_threshold(judge) is not None
        if is_fixed and better and better.is_within_limits and not result.is_within_limits:
            command = f"calibrate {{P}} --judge {judge}"
            action = f"Use threshold {better.threshold:g}"
            return self._to(
                "threshold", result.offer, action, "judge-report", str(judge), command=command
            )
        return None

    def _edit(self, judge: Judge, step: Step, why: str) -> NextStep:
        command = f"errors list {{P}} --judge {judge}" if step == "errors" else "judge add {P} FILE"
        if not calls_a_model(judge):
            action = "Import its new scores"
            return self._to(step, why, action, "upload", command=command, kind="table")
        return self._to(step, why, "Change the judge", "edit-judge", str(judge), command=command)

    def _proof(self, result: JudgeResult) -> NextStep:
        if result.state == "verified":
            return self._release(result.judge)
        scored_gold, gold_set, judge = result.scored_gold, result.scored_gold.gold_set, result.judge
        name, rubric = str(judge), judge.rubric
        if result.verdict and result.verdict.state == "gold-unsettled":
            return self._to("rule", result.verdict.headline, "See the disputes", "disputes")
        check = next_check(scored_gold, result.verdict)
        is_new, ahead, fixed = check.is_new, check.outlook, check.fixed
        is_ready = ahead is not None and (ahead.chance is None or ahead.chance >= LIKELY_ENOUGH)
        lacking = set(gold_set.held_out) - scored_gold.scored - scored_gold.failed
        if not scored_gold.has_scores:
            lacking |= set(gold_set.tune)
        if not calls_a_model(judge) and lacking and is_new:
            why = f"{judge.slug} has no score for {counted(len(lacking), 'labelled answer')}."
            command = f"import scores {{P}} FILE --rubric {rubric.slug} --judge {judge.slug}"
            query = {"kind": "scores", "judge": judge.slug, "rubric": rubric.slug}
            return self._to("scores", why, "Import its scores", "upload", command=command, **query)
        if not is_ready and unlabelled(rubric, Split.HELD_OUT):
            return self._plan(rubric, labels_needed_by(result).headline, name)
        if ahead and not check.obstacle:
            at = "" if fixed is None else f" --threshold {fixed:g}"
            command = f"calibrate {{P}} --judge {name}{at} --check"
            if still_to_run(scored_gold):
                run = f"judge run {{P}} --judge {name} --labelled --split held-out --wait"
                command = f"{run} && goldsmith {command}"
            why = ahead.forecast if is_new else "Its check still applies, and needs confirming."
            action = "Measure its bounds" if ahead.chance == 0 and is_new else "Verify the judge"
            return self._to("verify", why, action, "judge-report", name, command=command)
        if self._could_ask_a_colleague(result):
            why = "Have a colleague label a sample blind, to learn how reliable your labels are."
            command = f"round open {{P}} --rubric {rubric.slug} --second-opinion --sample 30"
            action = "Ask for a second opinion"
            return self._to(
                "second-opinion", why, action, "new-round", command=command, second_opinion=1
            )
        if self._has_only_imported_scores(rubric):
            return self._paste(
                judge, "judge", f"The labels at hand cannot verify {judge.slug}. {PASTE}"
            )
        if not self.project.held_out:
            why = "This project holds no answers out, so it can measure a judge but not verify one."
            return self._to("done", why, "", "assessment")
        why = f"{labels_needed_by(result).headline} The project has no such answer left to label."
        if not calls_a_model(judge):  # its scores come with the labels
            command = "assess FILE --project {P} --hold-out"
            return self._to(
                "import", why, "Add labelled answers", "upload", command=command, kind="table"
            )
        return self._to(
            "import", why, "Import new answers", "upload", command="import cases {P} FILE"
        )

    def _has_only_imported_scores(self, rubric: Rubric) -> bool:
        judges = (each for each in latest_judges(self.project) if each.rubric.slug == rubric.slug)
        return not any(map(calls_a_model, judges))

    def _paste(self, judge: Judge, step: Step, why: str) -> NextStep:
        if not Policy.objects.exists():
            return self._connect(step, f"{why} To run it here, first connect its model.")
        query, command = {"kind": "prompt", "rubric": judge.rubric.slug}, "judge add {P} FILE"
        return self._to(step, why, "Paste its prompt", "new-judge", command=command, **query)

    def _could_ask_a_colleague(self, result: JudgeResult) -> bool:
        gold = result.scored_gold.gold_set.gold.values()
        return (
            bool(gold)
            and all(each.settled == "single" for each in gold)
            and team(self.project).count() > 1
            and not self.project.rounds.exists()
        )

    def _release(self, judge: Judge) -> NextStep:
        if not calls_a_model(judge):
            return self._paste(judge, "judge", f"{judge.slug} is verified. {PASTE}")
        last = self.project.releases.filter(judge=judge).defer("archive", "cases").last()
        status = last and self.read_gold and release_status(last, self.read_gold)
        if drift := drifted(judge):
            why, command = (
                f"{judge.slug}: {drift[0]}.",
                f"metric recheck {{P}} --judge {judge.slug}",
            )
            return self._to("watch", why, "See the re-check", "batches", command=command)
        if not (last and last.contract["calibration"]["verified"]) or (status and status.changes):
            why = f"{judge.slug} is verified, and is not yet in your CI as it stands."
            command = f"release {{P}} --judge {judge}"
            return self._to("release", why, "Release it", "metric", str(judge), command=command)
        why = f"{judge.slug} is verified and released."
        if self.project.watches.filter(metric=judge.slug, on=True).exists():
            return self._to(
                "done", f"{why} It watches each new batch.", "See the batches", "batches"
            )
        why, command = (
            f"{why} It can watch new answers too.",
            f"watch on {{P}} --judge {judge.slug}",
        )
        return self._to("watch", why, "Watch new answers", "batches", command=command)


def _has_to_run(result: JudgeResult) -> bool:
    is_open = result.state in ("unmeasured", "measured")
    return is_open and bool(result.left_out["to_score"]) and calls_a_model(result.judge)


def _most_urgent(results: list[JudgeResult]) -> JudgeResult:
    """The newest comes first in `results`."""
    return results[0] if _has_to_run(results[0]) else min(ranked(results), key=_urgency)


def _urgency(result: JudgeResult) -> tuple[int, bool]:
    """Lower comes first. A refuted judge does, because someone may be relying on it."""
    order = ("refuted", "verified", "measured", "unmeasured", "unusable").index(result.state)
    return order, not calls_a_model(result.judge) and result.state == "verified"
