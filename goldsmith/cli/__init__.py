"""The `goldsmith` command. Django starts only once a command is named, so --help is instant."""

import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from goldsmith.cli.repeated_options import refuse_repeats
from goldsmith_core.commands.terminal import printable
from goldsmith_core.errors import Refused
from goldsmith_core.outages import outage_behind

# By heading in --help and command name: its module, and its line there.
SECTIONS = {
    "The main line": {
        "assess": (
            "exchange.assess.commands",
            "Report on a judge, from one table of labelled answers.",
        ),
        "serve": ("goldsmith.server.serve", "Run the web server and a worker."),
        "status": ("goldsmith.status.commands", "Say where a project stands, and what to do next."),
        "import": ("exchange.commands.imports", "Import answers, labels or a judge's scores."),
        "plan": (
            "metrics.report.planning.commands",
            "Say how many labels it takes to verify a judge.",
        ),
        "policy": ("metrics.judge.policy_commands", "Connect the models that judges may use."),
        "judge": ("goldsmith.cli.judge_group", "Add judges and run them."),
        "errors": (
            "metrics.report.commands.errors",
            "See where a judge fails, by case and by slice.",
        ),
        "calibrate": (
            "metrics.report.commands.calibrate",
            "Choose a threshold and check it on held-out cases.",
        ),
        "release": ("goldens.commands", "Freeze a calibrated judge and its goldens as a folder."),
    },
    "Labelling": {
        "rubric": ("labeling.rubrics.commands", "Add and show rubrics."),
        "round": ("labeling.rounds.commands", "Open and change rounds of blind labelling."),
        "desk": ("labeling.review.commands", "Label cases as one of the reviewers."),
        "dispute": ("adjudication.commands", "List disputes and rule on them."),
        "settle": ("adjudication.commands", "Make gold from a majority or a single label."),
        "agreement": (
            "metrics.report.commands.agreement",
            "Measure reviewers against each other and a judge.",
        ),
        "unseal": (
            "metrics.report.commands.calibrate",
            "Move the held-out cases into tune, for good.",
        ),
        "export": ("exchange.commands.exports", "Export cases, labels, rulings, gold or scores."),
    },
    "After a release": {
        "gate": ("goldens.gate_command", "Check a release folder in CI. Needs no database."),
        "metric": ("goldens.commands", "Follow a released judge: stages, re-checks, diffs."),
        "watch": (
            "goldens.batches.commands.watch",
            "Score, sample and chart each new monitor batch.",
        ),
        "estimate": ("goldens.batches.commands.estimate", "Estimate a batch's true pass rate."),
        "compare": (
            "goldens.batches.commands.watch",
            "Compare two batches' pass rates: A against B.",
        ),
    },
    "Running Goldsmith": {
        "project": ("goldsmith.cli.projects", "Create and list projects."),
        "member": ("labeling.members.commands", "Add, list and remove a project's members."),
        "operator": ("labeling.members.commands", "Say who may connect models in the browser."),
        "token": ("labeling.members.commands", "Make or revoke an API token."),
        "reset-link": ("labeling.members.commands", "Make a link that resets a password."),
        "worker": ("goldsmith.server.worker_commands", "Run a worker on its own."),
        "beat": (
            "goldsmith.server.worker_commands",
            "Run the scheduler that separate workers need.",
        ),
        "verify": ("goldsmith.cli.verify", "Check that the stored data is consistent."),
        "backup": ("goldsmith.cli.backups", "Write all the data to one file."),
        "restore": ("goldsmith.cli.backups", "Load a backup."),
        "erase": ("goldsmith.erasure.commands", "Erase a case's content or a person's identity."),
        "manage": ("goldsmith.cli.manage", "Run one of Django's own commands."),
    },
}
COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
# A command is defined under its own name, except for these.
FUNCTIONS = {"import": "imports", "round": "rounds", "reset-link": "reset_link"}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        if cmd_name != "gate":
            _start_django()
        module = import_module(COMMANDS[cmd_name][0])
        return getattr(module, FUNCTIONS.get(cmd_name, cmd_name))

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        refuse_repeats(self, args, ctx)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, section in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(f"{name:10}", line) for name, (_, line) in section.items()])

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a user's character
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except Refused as refusal:
            raise click.ClickException(printable(str(refusal))) from refusal
        except Exception as error:
            if cause := outage_behind(error):
                raise click.ClickException(cause) from error
            raise


def _start_django() -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured

    # Not setdefault: a shell that is set up for another Django project would start that one.
    os.environ["DJANGO_SETTINGS_MODULE"] = "goldsmith.settings"
    try:
        django.setup()
    except (ImproperlyConfigured, OSError, ValueError) as error:
        raise click.ClickException(f"Goldsmith cannot start: {error}") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="goldsmith")
def main() -> None:
    """Find out whether your LLM judge can be trusted, and at which threshold."""
