"""The `goldsmith` command. Django starts only once a command is named, so --help is instant."""

import os
from importlib import import_module
from typing import Any

import click

from goldsmith.cli.repeated_options import refuse_repeats
from goldsmith_core.errors import Refused
from goldsmith_core.outages import outage_behind

# By command name: the module in this package, the command in it, and its line in --help.
COMMANDS = {
    "assess": ("assess", "assess", "Report on a judge, from one table of labelled answers."),
    "serve": ("admin.serve", "serve", "Run the web server and a worker."),
    "worker": ("admin.worker", "worker", "Run a worker on its own."),
    "beat": ("admin.worker", "beat", "Run the scheduler that separate workers need."),
    "project": ("admin.projects", "project", "Create and list projects."),
    "member": ("admin.people", "member", "Add, list and remove a project's members."),
    "operator": ("admin.people", "operator", "Say who may connect models in the browser."),
    "token": ("admin.people", "token", "Make or revoke an API token."),
    "reset-link": ("admin.people", "reset_link", "Make a link that resets a password."),
    "rubric": ("labeling.rubrics", "rubric", "Add and show rubrics."),
    "import": ("labeling.imports", "imports", "Import cases, labels, rulings or scores."),
    "plan": ("labeling.rounds", "plan", "See what a budget of labels can prove."),
    "round": ("labeling.rounds", "rounds", "Open and change rounds of blind labelling."),
    "desk": ("labeling.desk", "desk", "Label cases as one of the reviewers."),
    "dispute": ("labeling.disputes", "dispute", "List disputes and rule on them."),
    "settle": (
        "labeling.disputes",
        "settle",
        "Make gold from a majority or a single label.",
    ),
    "policy": ("admin.policy", "policy", "Name the models that judges may use."),
    "judge": ("judge", "judge", "Add judges and run them."),
    "agreement": (
        "calibration.agreement",
        "agreement",
        "Measure reviewers against each other and a judge.",
    ),
    "calibrate": (
        "calibration.calibrate",
        "calibrate",
        "Choose a threshold and check it on held-out cases.",
    ),
    "errors": ("calibration.errors", "errors", "See where a judge fails, by case and by slice."),
    "unseal": ("calibration.calibrate", "unseal", "Move the held-out cases into tune, for good."),
    "estimate": ("calibration.estimate", "estimate", "Estimate a batch's true pass rate."),
    "export": ("labeling.exports", "export", "Export cases, labels, rulings, gold or scores."),
    "release": ("releases", "release", "Freeze a calibrated judge and its goldens as a folder."),
    "metric": ("releases", "metric", "Follow a released judge: stages, re-checks, diffs."),
    "watch": ("watch", "watch", "Score, sample and chart each new monitor batch."),
    "compare": ("watch", "compare", "Compare two batches' pass rates: A against B."),
    "gate": ("gate", "gate", "Check a release folder in CI. Needs no database."),
    "verify": ("admin.verify", "verify", "Check that the stored data is consistent."),
    "backup": ("admin.backups", "backup", "Write all the data to one file."),
    "restore": ("admin.backups", "restore", "Load a backup."),
    "erase": ("admin.erase", "erase", "Erase a case's content or a person's identity."),
    "manage": ("admin.manage", "manage", "Run one of Django's own commands."),
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        if cmd_name != "gate":
            _start_django()
        module, command, _ = COMMANDS[cmd_name]
        return getattr(import_module(f"goldsmith.cli.{module}"), command)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        refuse_repeats(self, args, ctx)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry[2]) for name, entry in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refused as refusal:
            raise click.ClickException(str(refusal)) from refusal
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
