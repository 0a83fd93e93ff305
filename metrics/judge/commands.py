"""Commands that add and show judges. Those that need DeepEval import it late: it takes seconds."""

import click
from django.db import transaction

from accounts.arguments import of_a_project
from accounts.models import Project
from accounts.projects import find_project
from goldsmith_core.commands.output import Answer, answers, definition_in, listing, say
from goldsmith_core.errors import Refused
from labeling.rubrics.versions import find_rubric
from metrics.judge import arguments, describing, judges
from metrics.judge.judges import check_judge, earlier_draft
from metrics.judge.lint import lint
from metrics.judge.models import Judge
from metrics.judge.own_metrics import register_metric
from metrics.judge.spec import JudgeSpec
from metrics.runs.jobs.sending import case_to_preview


@click.command()
@of_a_project
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path())
def add(project: Project, files: tuple[str, ...]) -> Answer:
    """Add a judge from each YAML file, or a new version of it. All are added, or none.

    \b
    Your own prompt, sent as written:
      rubric: helpful       # needed if the project has several
      policy: house-model   # needed if there are several models
      prompt: "Q: {input} A: {actual_output} Is it right? End with PASS or FAIL."
      choices: {PASS: 1, FAIL: 0}

    \b
    Or, in place of the last two, steps for GEval:
      steps:
        - Read the input and the actual output.
        - Check that the actual output answers what was asked.
    """
    written = [_read(project, file) for file in files]
    ids = [spec.id for spec in written]
    if twice := [file for file, slug in zip(files, ids, strict=True) if ids.count(slug) > 1]:
        raise Refused(f"{', '.join(twice)} would be the same judge. Give each its own id.")
    locked = [_with_steps(project, spec) for spec in written]
    with transaction.atomic():
        added = [
            judges.add_judge(project, spec, criteria=before.criteria)
            for spec, before in zip(locked, written, strict=True)
        ]
    rows = []
    for judge in added:
        findings = lint(judge.spec, judge.rubric)
        for finding in findings:
            say(f"Warning{f' for {judge.slug}' * (len(added) > 1)}: {finding['message']}")
        rows.append(describing.name_judge(judge) | {"steps": judge.spec.steps, "lint": findings})
    return Answer(rows[0] if len(rows) == 1 else {"judges": rows}, _saved(added))


@click.command()
@click.option("--rubric", required=True)
@click.option("--policy", default="", help="[default: the only one]")
@of_a_project
def first(project: Project, rubric: str, policy: str) -> Answer:
    """Make a judge from a rubric alone. No model is called."""
    found = find_rubric(project, rubric)
    added = judges.first_judge(found, judges.policy_or_only(policy))
    return Answer(describing.name_judge(added), _saved([added]))


@click.command()
@of_a_project
@click.argument("file", type=click.Path())
def draft(project: Project, file: str) -> Answer:
    """Print the file with steps drafted from its criteria, to edit and then add."""
    spec = _drafted(project, _read(project, file))
    return Answer(spec.as_data(), spec.as_yaml().rstrip())


@click.command("lint")
@of_a_project
@click.argument("file", type=click.Path())
def lint_file(project: Project, file: str) -> Answer:
    """Check a judge's file against its rubric and the cases. Saves nothing."""
    checked = check_judge(project, _read(project, file))
    lines = [finding["message"] for finding in checked["lint"]]
    return Answer(checked, "\n".join(lines) or "Nothing to warn of.")


@click.command("list")
@of_a_project
def list_judges(project: Project) -> Answer:
    """List the latest version of each judge."""
    rows = list(map(describing.name_judge, judges.latest_judges(project)))
    return Answer(rows, listing(rows, "id", "version", "kind", "rubric", "policy", "model"))


@click.command()
@arguments.of_a_judge
def show(judge: Judge) -> Answer:
    """Print a judge as YAML; with --json, all that defines it."""
    described = describing.describe_judge(judge)
    return Answer(described, described["yaml"].rstrip() or f"{judge} holds imported scores.")


@click.command()
@arguments.against
@arguments.of_a_judge
def diff(judge: Judge, against: str) -> Answer:
    """Show what differs between two versions."""
    lines = describing.diff(describing.other_judge(judge, against), judge)
    return Answer({"diff": lines}, diff_text(lines) or "No difference.")


def diff_text(lines: list[describing.DiffLine]) -> str:
    signs = {"added": "+", "removed": "-", "same": " "}
    return "\n".join(f"{signs[line['kind']]} {line['text']}" for line in lines)


@click.command()
@click.option("--case", "key", default="", help="A case's id.  [default: the first]")
@arguments.of_a_judge
def prompt(judge: Judge, key: str) -> Answer:
    """Print the exact prompt for one case. Nothing is sent."""
    case = case_to_preview(judge, key)
    from metrics.runs.jobs.model_calls import prompt_for

    text = prompt_for(judge.definition, case.content)
    return Answer({"case": case.key, "prompt": text}, text)


@click.command()
@click.argument("name")
@click.argument("path", metavar="MODULE:FUNCTION")
@click.option("--project", "slug", help="Also add it to this project, as the judge NAME.")
@click.option("--rubric", default="", help="With --project.  [default: the only one]")
@answers
def register(name: str, path: str, slug: str | None, rubric: str) -> Answer:
    """Let judges use your own function, or a BaseMetric class, as `metric: NAME`.

    Run it in the folder from which the function is imported. The function takes the rubric's
    fields by name, and returns True or False, or a score from 0 to 1, and perhaps a reason.
    """
    if rubric and not slug:
        raise click.UsageError("--rubric goes with --project.")
    own = register_metric(name, path)
    data, text = {"name": own.name, "digest": own.digest}, f"Registered {path} as {own.name}."
    if not slug:
        return Answer(data, f"{text} To make it a project's judge, repeat this with --project P.")
    project = find_project(slug)
    last = judges.latest_judge(project, own.name)
    kept = last.written if last and last.written.get("metric") == own.name else {}
    written = kept | {"id": own.name, "metric": own.name} | ({"rubric": rubric} if rubric else {})
    added = judges.add_judge(project, judges.completed(project, written, "The command"))
    return Answer(data | {"judge": describing.name_judge(added)}, f"{text} {_saved([added])}")


def _saved(added: list[Judge]) -> str:
    named = " ".join(f"--judge {judge.slug}" for judge in added)
    run = f"goldsmith judge run {added[0].project.slug} {named} --labelled --wait"
    return f"Saved as {', '.join(map(str, added))}. Run with: {run}"


def _read(project: Project, file: str) -> JudgeSpec:
    return judges.read_judge_for(project, definition_in(file), file)


def _with_steps(project: Project, spec: JudgeSpec) -> JudgeSpec:
    if spec.criteria:
        spec = earlier_draft(project, spec) or _drafted(project, spec)
        say("\n".join([f"The steps of {spec.id}, locked:", *(f"- {step}" for step in spec.steps)]))
    return spec


def _drafted(project: Project, spec: JudgeSpec) -> JudgeSpec:
    from metrics.runs.jobs.handlers import with_drafted_steps

    return with_drafted_steps(project, spec)


COMMANDS = [first, add, draft, lint_file, list_judges, show, diff, prompt, register]
