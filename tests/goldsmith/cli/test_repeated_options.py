import click
import pytest

from goldsmith.cli import main
from tests.commands import attempt


def options_of(command, path=()):
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from options_of(command.get_command(context, name), (*path, name))
        return
    for option in command.params:
        if isinstance(option, click.Option) and not option.multiple and not option.is_flag:
            yield path, option.opts[0]


def test_every_option_that_takes_one_value_is_refused_when_given_twice(monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")  # restores it afterwards
    options = list(options_of(main))
    assert (("estimate",), "--batch") in options
    for path, option in options:
        done = attempt(*path, option, "1", f"{option}=2")
        assert done.exit_code == 2, (path, option)
        assert f"{option} takes one value, and was given 2" in done.stderr, (path, option)


@pytest.mark.usefixtures("team")
def test_a_slice_cannot_be_given_two_values():
    where = ["--where", "kind=easy", "--where", "kind=hard"]
    done = attempt("round", "open", "support", "--rubric", "helpful", *where)
    assert (done.exit_code, "one value for each slice" in done.stderr) == (2, True)
