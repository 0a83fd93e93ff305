import click

from accounts import invitations, tokens
from accounts.arguments import of_a_project
from accounts.members import find_member, find_user, set_operator, team
from accounts.models import Project, Role, User
from accounts.sign_in.passwords import reset_url
from goldsmith_core.commands.output import Answer, answers, listing, say
from goldsmith_core.errors import Refused
from labeling.rounds.capacity import remove_member


@click.group()
def member() -> None:
    """Add, list and remove a project's members."""


@member.command()
@click.option("--role", type=click.Choice(Role.values, case_sensitive=False), required=True)
@of_a_project
@click.argument("email")
def add(project: Project, email: str, role: str) -> Answer:
    """Add a member or change their role, and make their invitation link."""
    sent = invitations.send(project, email, role, None)
    if sent["mailed"]:
        say(f"Mailed the link to {sent['email']}.")
    state = f"{sent['email']} is a {role}."
    if not team(project).filter(user__email=sent["email"]).exists():
        state = (
            f"{sent['email']} becomes a {role} on opening their link, because their account was "
            "made through a link that a lead had seen."
        )
    text = f"{state} Their link works once, within 7 days:"
    return Answer(sent, f"{text}\n{sent['invite_url']}")


@member.command("list")
@of_a_project
def list_members(project: Project) -> Answer:
    """List a project's members."""
    rows = [{"email": m.user.email, "role": m.role} for m in team(project)]
    return Answer(rows, listing(rows, "email", "role"))


@member.command()
@of_a_project
@click.argument("email")
def remove(project: Project, email: str) -> Answer:
    """Remove a member. Their labels stay, and the cases they held go to others."""
    leaving = find_member(project, email)
    remove_member(leaving, None)
    return Answer({"removed": leaving.user.email}, f"Removed {leaving.user.email}.")


@click.command()
@click.argument("email")
@click.option(
    "--revoke", metavar="TOKEN", help="Revoke this token; its first 15 characters are enough."
)
@answers
def token(email: str, revoke: str | None) -> Answer:
    """Make an API token for a user, or revoke one."""
    user = find_user(email)
    if revoke is None:
        made = tokens.create_token(user, None)
        return Answer({"token": made}, made)
    if not tokens.revoke_token(user, revoke[:15], None):
        raise Refused(f"{user.email} has no token that starts with {revoke[:15]}.")
    return Answer({"revoked": revoke[:15]}, "Revoked.")


@click.command()
@click.argument("email")
@answers
def reset_link(email: str) -> Answer:
    """Make a link that sets a user's password. It works once, within a day."""
    url = reset_url(find_user(email))
    return Answer({"reset_url": url}, url)


@click.command()
@click.argument("email", required=False)
@click.option(
    "--remove",
    is_flag=True,
    help="Take the operator's rights away. They stay a member of their projects.",
)
@answers
def operator(email: str | None, remove: bool) -> Answer:
    """Let a user connect models in the browser. With no address, list those who may."""
    if email:
        set_operator(find_user(email), not remove)
    operators = User.objects.filter(is_operator=True).order_by("email")
    emails = list(operators.values_list("email", flat=True))
    return Answer({"operators": emails}, f"Operators: {', '.join(emails) or 'none'}.")
