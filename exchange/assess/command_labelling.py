"""For `goldsmith assess`: the offer to label a file's answers, and taking it up."""

import shlex
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import click
from django.db import transaction

from accounts.invitations import anyone_can_sign_in
from accounts.members import team
from accounts.models import Project
from accounts.projects import create_project
from exchange.assess.command_storing import Unlabelled, store_table
from exchange.assess.projects import new_project
from exchange.assess.unlabelled import project_with_cases, unlabelled_kind
from exchange.commands import reading, traces
from exchange.files.outcome import Imported
from exchange.importing.imports import Options, run_import, summary
from exchange.tables.source import Source
from goldsmith.status.commands import next_in_words
from goldsmith.status.next_step import Advisor
from goldsmith_core.commands.output import Answer, definition_in, open_file, say
from labeling.rubrics.versions import add_rubric, read_rubric


def wants_to_label(found: Unlabelled) -> bool:
    if not reading.is_a_terminal():
        return False
    say(str(found))
    return click.confirm("Label them now?", default=True, err=True)


def both_ways(found: Unlabelled) -> str:
    words = [word for word in reading.this_command() if word != "--hold-out"]
    for flag in {"--out", "--criteria", "--policy"} & {*words}:
        del words[words.index(flag) : words.index(flag) + 2]
    offer = f"Label them now:\n  {shlex.join([*words, '--label'])}"
    if not found.is_a_table:
        return offer
    again = shlex.join([*reading.this_command(), "--map", "HEADING=label"])
    return f"{offer}\nIf a column does hold labels, fill in HEADING:\n  {again}"


def label_files(files: Sequence[str], given: dict[str, Any]) -> Answer:
    """Store the answers, with a rubric and a round."""
    slug, rubric_file, replace = (given.pop(name) for name in ("project", "rubric_file", "replace"))
    given = {n: v for n, v in given.items() if n not in ("criteria", "policy", "hold_out")}
    spec = read_rubric(definition_in(rubric_file), rubric_file) if rubric_file else None
    known = Project.objects.filter(slug=slug).first()
    with ExitStack() as stack:
        streams = [stack.enter_context(open_file(file)) for file in files]
        afresh = partial(Options("table", **given).sources, streams, files)
        are_cases = unlabelled_kind(afresh, known) == "cases"
        if are_cases and not slug:
            known = project_with_cases(afresh, None)

    @transaction.atomic  # a refused file leaves no project behind
    def add_cases(options: Options, source: Source) -> tuple[Project, Imported]:
        into = known or (create_project(slug) if slug else new_project(files[0], None))
        if spec:
            add_rubric(into, spec)
        return into, run_import(into, options, [source])

    given["to_label"] = True
    if are_cases:
        (project, done), _ = traces.read_asking("cases", files[0], given, add_cases)
    else:
        added, line, _ = store_table(files, given, slug, spec, replace=replace)
        project, done = added.project, added.done
        done.notices.insert(0, line)
    for notice in (*done.notices, *done.for_the_desk):
        say(notice)
    step = Advisor(project).next_step()
    data = {name: getattr(done, name) for name in ("added", "unchanged", "skipped", "notices")}
    data |= {"project": project.slug, "cases": done.added + done.unchanged, "next": step}
    data |= {"gold": None, "judges": {}, "criteria": {}}
    outcome = summary("table", done.added, done.unchanged).removesuffix(".")
    lines = [f"{outcome} in the project {project.slug}.", "", next_in_words(step)]
    if anyone_can_sign_in() and not team(project).exists():
        lines += ["To open it, join the project first:"]
        lines += [f"  goldsmith member add {project.slug} YOUR-EMAIL --role lead"]
    return Answer(data, "\n".join(lines))
