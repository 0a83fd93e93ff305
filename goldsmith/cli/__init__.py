"""The `goldsmith` command. Django starts only once a command is named, so --help is instant."""

import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from goldsmith.cli.repeated_options import refuse_repeats
from goldsmith.cli.terminal import printable
from goldsmith_core.errors import Refused
from goldsmith_core.outages import outage_behind

# By heading in --help and command name: its module in this package, and its line there.
SECTIONS = {
    "The main line": {
        "assess": ("assess", "Report on a judge, from one table of labelled answers."),
        "serve": ("admin.serve", "Run the web server and a worker."),
        "status": ("status", "Say where a project stands, and what to do next."),
        "import": ("labeling.imports", "Import answers, labels or a judge's scores."),
        "plan": ("labeling.rounds", "Say how many labels it takes to verify a judge."),
        "policy": ("admin.policy", "Connect the models that judges may use."),
        "judge": ("judge", "Add judges and run them."),
        "errors": ("calibration.errors", "See where a judge fails, by case and by slice."),
        "calibrate": (
            "calibration.calibrate",
            "Choose a threshold and check it on held-out cases.",
        ),
        "release": ("releases", "Freeze a calibrated judge and its goldens as a folder."),
    },
    "Labelling": {
        "rubric": ("labeling.rubrics", "Add and show rubrics."),
        "round": ("labeling.rounds", "Open and change rounds of blind labelling."),
        "desk": ("labeling.desk", "Label cases as one of the reviewers."),
        "dispute": ("labeling.disputes", "List disputes and rule on them."),
        "settle": ("labeling.disputes", "Make gold from a majority or a single label."),
        "agreement": ("calibration.agreement", "Measure reviewers against each other and a judge."),
        "unseal": ("calibration.calibrate", "Move the held-out cases into tune, for good."),
        "export": ("labeling.exports", "Export cases, labels, rulings, gold or scores."),
    },
    "After a release": {
        "gate": ("gate", "Check a release folder in CI. Needs no database."),
        "metric": ("releases", "Follow a released judge: stages, re-checks, diffs."),
        "watch": ("watch", "Score, sample and chart each new monitor batch."),
        "estimate": ("calibration.estimate", "Estimate a batch's true pass rate."),
        "compare": ("watch", "Compare two batches' pass rates: A against B."),
    },
    "Running Goldsmith": {
        "project": ("admin.projects", "Create and list projects."),
        "member": ("admin.people", "Add, list and remove a project's members."),
        "operator": ("admin.people", "Say who may connect models in the browser."),
        "token": ("admin.people", "Make or revoke an API token."),
        "reset-link": ("admin.people", "Make a link that resets a password."),
        "worker": ("admin.worker", "Run a worker on its own."),
        "beat": ("admin.worker", "Run the scheduler that separate workers need."),
        "verify": ("admin.verify", "Check that the stored data is consistent."),
        "backup": ("admin.backups", "Write all the data to one file."),
        "restore": ("admin.backups", "Load a backup."),
        "erase": ("admin.erase", "Erase a case's content or a person's identity."),
        "manage": ("admin.manage", "Run one of Django's own commands."),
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
        module = import_module(f"goldsmith.cli.{COMMANDS[cmd_name][0]}")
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
