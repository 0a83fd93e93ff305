"""Refusing an option that takes one value when it is given twice. Click would keep the last."""

from collections import Counter

import click


def refuse_repeats(command: click.Command, args: list[str], ctx: click.Context) -> None:
    """`args` are those after the command's name, and may start with a subcommand's."""
    if isinstance(command, click.Group):
        if args and (inner := command.get_command(ctx, args[0])):
            refuse_repeats(inner, args[1:], click.Context(inner, ctx, args[0]))
        return
    try:
        _, _, given = command.make_parser(ctx).parse_args(list(args))
    except click.UsageError:
        return  # the command's own parsing reports it
    for option, times in Counter(given).items():
        if (
            isinstance(option, click.Option)
            and times > 1
            and not (option.multiple or option.is_flag)
        ):
            raise click.UsageError(f"{option.opts[0]} takes one value, and was given {times}.", ctx)
