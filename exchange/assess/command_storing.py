"""For `goldsmith assess`: storing a table, with the questions that a terminal can ask."""

import shlex
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import Any

import click
from django.db import transaction

from accounts.models import Project
from accounts.projects import create_project
from exchange.assess.adding import AddedTable, MayBeNewer, add_table, check_table
from exchange.assess.combined.table import read_combined
from exchange.assess.placement import Placement
from exchange.assess.projects import earlier_project, new_project
from exchange.assess.rubric import own_rubrics
from exchange.assess.unlabelled import unlabelled_kind
from exchange.commands import reading
from exchange.importing.imports import Options
from exchange.tables.source import Source
from goldsmith_core.commands.output import say
from goldsmith_core.errors import Refused
from labeling.rubrics.spec import RubricSpec
from labeling.rubrics.versions import add_rubric


class Unlabelled(Exception):
    """No refusal, so that nobody is asked which column holds the labels."""

    def __init__(self, sources: Sequence[Source], *, is_a_table: bool) -> None:
        self.is_a_table = is_a_table
        names = " and ".join(PurePath(each.name).name for each in sources)
        super().__init__(f"Found no people's labels in {names}, and a judge is measured by those.")


def store_table(
    files: Sequence[str],
    given: dict[str, Any],
    project: str,
    spec: RubricSpec | None,
    *,
    replace: bool | None,
    hold_out: bool = False,
    for_one_judge: bool = False,
    how_to_answer: Callable[[list[reading.Question]], str] | None = None,
) -> tuple[AddedTable, str, list[Source]]:
    """With what was added come the reading in a line, and the files as they were read."""

    def add(options: Options, sources: Callable[[], list[Source]]) -> tuple[AddedTable, str]:
        known = Project.objects.filter(slug=project).first()
        if not project:
            known = earlier_project(sources, None, rubric=spec, replace=bool(replace))
        try:
            table = read_combined(sources(), own_rubrics(known, given=spec), known)
        except Refused:
            if not options.to_label and (kind := unlabelled_kind(sources, known, spec)):
                raise Unlabelled(sources(), is_a_table=kind == "table") from None
            raise
        check_table(table)
        if for_one_judge and table.rated[1:]:
            raise Refused("--criteria writes one judge, so map one column alone to label.")

        @transaction.atomic  # a refused file leaves no project behind
        def store(into: Project | None, replace: bool | None) -> AddedTable:
            into = into or (create_project(project) if project else new_project(files[0], None))
            placement = Placement(
                rubric=str(add_rubric(into, spec)) if spec else "",
                batch=options.batch,
                origin="chosen" if project else "found",
                replace=replace,
                hold_out=hold_out,
            )
            return add_table(into, table, placement)

        try:
            return store(known, replace), table.reading.line
        except MayBeNewer as question:
            answer = _newer_or_not(question, may_stand_apart=not project)
        into = None if answer == "apart" else known
        return store(into, answer == "replace"), table.reading.line

    (added, line), sources = reading.read_all_asking("table", files, given, add, how_to_answer)
    for source in reversed(sources):
        added.done.account_for(source)
    added.done.notices = [notice for notice in dict.fromkeys(added.done.notices) if notice != line]
    return added, line, sources


def _newer_or_not(question: MayBeNewer, *, may_stand_apart: bool) -> str:
    if not reading.is_a_terminal():
        again = shlex.join(reading.this_command())
        apart = "\nTo keep the two apart, name a new project with --project." * may_stand_apart
        raise Refused(
            f"{question}\nIf it is, let it take the earlier one's place:\n  {again} --replace\n"
            f"To add its rows and labels to the earlier one's, give --no-replace.{apart}"
        )
    say(str(question))
    apart = ", or keep it apart in a new project" * may_stand_apart
    choices = click.Choice(["replace", "add", *["apart"] * may_stand_apart])
    return str(click.prompt(f"Replace the earlier one, add to it{apart}", type=choices, err=True))
