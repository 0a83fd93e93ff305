"""Commands that add and show judges. Those that need DeepEval import it late: it takes seconds."""

import click

from accounts.arguments import of_a_project
from accounts.models import Project
from goldsmith_core.commands.output import Answer, answers, definition_in, listing, say
from labeling.rubrics.versions import find_rubric
from metrics.judge import arguments, describing, judges
from metrics.judge.definitions import register_metric
from metrics.judge.judges import check_judge, earlier_draft
from metrics.judge.lint import lint
from metrics.judge.models import Judge
from metrics.judge.spec import JudgeSpec
from metrics.runs.jobs.sending import case_to_preview


@click.command()
@of_a_project
@click.argument("file", type=click.Path())
def add(project: Project, file: str) -> Answer:
    """Add a judge from a YAML file, or a new version of it.

    \b
    A small file:
      id: helpful-geval
      rubric: helpful       # from `goldsmith rubric add`
      policy: house-model   # the model, from `goldsmith policy add`
      steps:
        - Read the input and the actual output.
        - Check that the actual output answers what was asked.
    """
    spec = _read(file)
    criteria = spec.criteria
    if criteria:
        spec = earlier_draft(project, spec) or _drafted(project, spec)
        say("\n".join(["Its steps, locked:", *(f"- {step}" for step in spec.steps)]))
    added = judges.add_judge(project, spec, criteria=criteria)
    findings = lint(added.spec, added.rubric)
    for finding in findings:
        say(f"Warning: {finding['message']}")
    data = describing.name_judge(added) | {"steps": spec.steps, "lint": findings}
    return Answer(data, f"Saved as {added}.")


@click.command()
@click.option("--rubric", required=True)
@click.option("--policy", default="", help="[default: the only one]")
@of_a_project
def first(project: Project, rubric: str, policy: str) -> Answer:
    """Make a judge from a rubric alone. No model is called."""
    found = find_rubric(project, rubric)
    added = judges.first_judge(found, judges.policy_or_only(policy))
    run = f"goldsmith judge run {project.slug} --judge {added.slug} --labelled --wait"
    return Answer(describing.name_judge(added), f"Saved as {added}. Try it with: {run}")


@click.command()
@of_a_project
@click.argument("file", type=click.Path())
def draft(project: Project, file: str) -> Answer:
    """Print the file with steps drafted from its criteria, to edit and then add."""
    spec = _drafted(project, _read(file))
    return Answer(spec.as_data(), spec.as_yaml().rstrip())


@click.command("lint")
@of_a_project
@click.argument("file", type=click.Path())
def lint_file(project: Project, file: str) -> Answer:
    """Check a judge's file against its rubric and the cases. Saves nothing."""
    checked = check_judge(project, _read(file))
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
@click.argument("path", metavar="MODULE:CLASS")
@answers
def register(name: str, path: str) -> Answer:
    """Let judges use a team's own BaseMetric, as `metric: NAME`."""
    own = register_metric(name, path)
    return Answer({"name": own.name, "digest": own.digest}, f"Registered {path} as {own.name}.")


def _read(file: str) -> JudgeSpec:
    return judges.read_judge(definition_in(file), file)


def _drafted(project: Project, spec: JudgeSpec) -> JudgeSpec:
    from metrics.runs.jobs.handlers import with_drafted_steps

    return with_drafted_steps(project, spec)


COMMANDS = [first, add, draft, lint_file, list_judges, show, diff, prompt, register]
