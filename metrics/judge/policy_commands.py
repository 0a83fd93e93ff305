from typing import Any, get_args

import click

from goldsmith_core.commands.output import Answer, answers, listing, say
from goldsmith_core.yaml_definitions import validated
from metrics.judge.definitions import outdated
from metrics.judge.engine.definition import Provider
from metrics.judge.engine.failures import Unscored
from metrics.judge.engine.keys import key_in
from metrics.judge.judges import add_pending_judges
from metrics.judge.models import Judge, Policy
from metrics.judge.policies import (
    PolicySpec,
    describe_policy,
    find_policy,
    look_up_prices,
    save_policy,
)

PROVIDERS = get_args(Provider)


@click.group()
def policy() -> None:
    """Name the models that judges may use."""


@policy.command()
@click.argument("name")
@click.option("--provider", required=True, type=click.Choice(PROVIDERS, case_sensitive=False))
@click.option("--model", required=True, help="For Azure, the deployment's name.")
@click.option(
    "--base-url",
    help="The model's address, if not the provider's own. With openai, any compatible endpoint.",
)
@click.option("--key-env", help="The name of the variable that holds the key.")
@click.option(
    "--concurrency", type=int, help="The most calls at once, over all workers.  [default: 8]"
)
@click.option("--per-minute", type=int, help="Requests a minute, over all workers.")
@click.option("--temperature", type=float, help="[default: 0]")
@click.option("--timeout", type=float, help="Seconds to wait for one reply.  [default: 120]")
@click.option("--input-price", type=float, help="Dollars per million input tokens.")
@click.option("--output-price", type=float, help="Dollars per million output tokens.")
@click.option("--reasoning-effort", help="In the provider's own word, such as low or none.")
@click.option("--max-tokens", type=int, help="The most tokens in a reply, thinking included.")
@click.option("--header", "headers", multiple=True, metavar="NAME=VALUE", help="For a gateway.")
@click.option(
    "--header-env",
    "header_envs",
    multiple=True,
    metavar="NAME=VARIABLE",
    help="A header that holds a key, read from this variable.",
)
@click.option("--api-version", help="For Azure.")
@answers
def add(**options: Any) -> Answer:
    """Add a policy, or replace the one with this name. Its key is read from a variable."""
    for name in ("headers", "header_envs"):
        options[name] = dict(pair.partition("=")[::2] for pair in options[name])
    spec = validated(PolicySpec, {name: v for name, v in options.items() if v is not None})
    had_key = Policy.objects.filter(name=spec.name, has_pasted_key=True).exists()
    saved = save_policy(spec)
    if had_key and not saved.has_pasted_key:
        say("Its pasted key is deleted. To use it at a new address, paste it again under Judges.")
    if look_up_prices(saved):
        prices = f"${saved.input_price:g} a million tokens read and ${saved.output_price:g} written"
        say(f"DeepEval lists {prices}.")
    try:
        key_in(saved.key_env)
    except Unscored:
        say(f"Set {saved.key_env} in the environment of `goldsmith serve` or of the workers.")
    changed = [judge for judge in saved.judges.all() if outdated(judge)]
    if any(map(Judge.has_scored, changed)):
        say("Judges made with its earlier model keep their scores. Add them again to run them.")
    elif changed:
        say("Its judges have no scores yet. Run or resume them, and they will use it as it is now.")
    for judge in add_pending_judges(saved):
        say(f"Added {judge} to {judge.project.slug}; it was waiting for a policy.")
    text = f"Saved the policy {saved.name}. Try it with: goldsmith policy test {saved.name}"
    return Answer(describe_policy(saved), text)


@policy.command("list")
@answers
def list_policies() -> Answer:
    """List the policies."""
    rows = [describe_policy(each) for each in Policy.objects.order_by("name")]
    columns = ["name", "provider", "model", "base_url", "key_env", "concurrency", "per_minute"]
    return Answer(rows, listing(rows, *columns))


@policy.command()
@click.argument("name")
@answers
def test(name: str) -> Answer:
    """Score a made-up case with this shell's key, and find out which settings the model accepts."""
    found = find_policy(name)
    # Only now: DeepEval takes seconds to import.
    from metrics.runs.jobs.policy_tests import try_policy

    result = try_policy(found)
    return Answer(result, result["summary"])
