"""The options that say how a file is read, and the questions that a reader has about it.

On a terminal the command asks. In a script it refuses, and prints a command to fill in.
"""

import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple, TypeVar

import click
from click.core import ParameterSource

from exchange.commands.row_bar import row_bar
from exchange.importing.imports import Options, file_names
from exchange.tables import limits
from exchange.tables.source import Findings, Source
from goldsmith_core.commands.output import Decorator, open_file, say, together
from goldsmith_core.commands.terminal import printable
from goldsmith_core.errors import Refused

T = TypeVar("T")
HEADER_ROW = click.IntRange(1, limits.HEADER_ROW)
WANTED = {
    "input": "the question",
    "actual_output": "the answer",
    "label": "a person's label",
    "score": "the judge's verdict",
    "id": "the id",
}


def _pairs(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = [text.rpartition("=") for text in given]
    if not all(heading for heading, _, _ in pairs):
        raise click.BadParameter(f"write it as {param.metavar}")
    return {heading: column for heading, _, column in pairs}


def _pairs_option(flag: str, name: str, metavar: str, help: str) -> Decorator:
    return click.option(flag, name, multiple=True, metavar=metavar, callback=_pairs, help=help)


band_values = _pairs_option("--value", "values", "TEXT=BAND", "A label's band, such as 5=best.")
role_values = _pairs_option("--value", "values", "ROLE=user|assistant", "What a turn's role is.")
reviewer = click.option("--reviewer", default="", help="Who labelled, if the file does not say.")
scale = click.option("--scale", default="", help="The worst and best score, such as 1-5.")
passing = click.option(
    "--pass",
    "passing",
    multiple=True,
    metavar="VALUE",
    help="A value that means acceptable. HEADING=VALUE says so for one column.",
)
# The options that every kind of file has.
reads_a_file = together(
    _pairs_option(
        "--map",
        "mapping",
        "HEADING=COLUMN",
        "What a column holds, such as Ask=input. COLUMN can also be keep or ignore.",
    ),
    click.option("--rows", default="", metavar="KEY", help="Which list in a JSON file."),
    click.option("--sheet", default="", help="Which sheet of a workbook to read."),
    click.option("--header-row", type=HEADER_ROW, help="The row that has the headings."),
    click.option("--skip-invalid", is_flag=True, help="Leave unusable rows out."),
)


class Question(NamedTuple):
    text: str
    option: str  # a field of `Options`
    blank: str  # stands for the answer in a command
    before: str = ""  # in the option's value, around the answer
    after: str = ""
    choices: Sequence[str] = ()
    unless: str = "label"  # what the column is taken to hold, unless it is mapped


def read_asking(
    kind: str, file: str, given: dict[str, Any], work: Callable[[Options, Source], T]
) -> tuple[T, Source]:
    """Run `work` on the file, and again each time the user has answered its questions."""
    done, sources = read_all_asking(kind, [file], given, lambda how, new: work(how, new()[0]))
    return done, sources[0]


def read_all_asking(
    kind: str,
    files: Sequence[str],
    given: dict[str, Any],
    work: Callable[[Options, Callable[[], list[Source]]], T],
    how_to_answer: Callable[[list[Question]], str] | None = None,
) -> tuple[T, list[Source]]:
    """`work` gets a function that starts the files afresh. Its last result is asked about.

    `how_to_answer` is for a caller that is no command, and has other words for the options.
    """
    given = {name: value for name, value in given.items() if value}
    names = file_names(files)
    sources: list[Source] = []

    def afresh() -> list[Source]:
        sources[:] = options.sources(streams, files, advance)
        return list(sources)

    while True:
        options = Options(kind, **given)
        with ExitStack() as stack:
            streams = [stack.enter_context(open_file(file)) for file in files]
            try:
                with row_bar(f"Reading {', '.join(files)}") as advance:
                    return work(options, afresh), sources
            except Refused as refusal:
                questions = [
                    _about(name, question) if files[1:] else question
                    for name, source in zip(names, sources, strict=False)
                    for question in _questions(source.found)
                ]
                if not (
                    questions := [q for at, q in enumerate(questions) if q not in questions[:at]]
                ):
                    raise
                if not is_a_terminal():
                    how = (how_to_answer or _how_to_answer)(questions)
                    raise Refused(f"{refusal}\n{how}") from refusal
                say(str(refusal))
        for question in questions:
            _ask(question, given)


def _about(file: str, question: Question) -> Question:
    if question.option not in ("mapping", "passing"):
        return question
    return question._replace(text=f"{file}: {question.text}", before=f"{file}:{question.before}")


def is_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _questions(found: Findings) -> Iterator[Question]:
    if found.sheets and not found.sheet:
        yield Question("The sheet", "sheet", "NAME", choices=found.sheets)
    elif found.lists and not found.rows_key:
        yield Question("The list", "rows", "KEY", choices=found.lists)
    elif found.top and not found.header_row:
        yield Question("The header's row", "header_row", "N", choices=list(map(str, found.top)))
    elif found.lacks_columns:
        yield Question("A column, as HEADING=COLUMN", "mapping", "HEADING=COLUMN")
    for column, headings in found.wanted.items():
        text = f"The column with {WANTED[column]}"
        yield Question(text, "mapping", "HEADING", after=f"={column}", choices=headings)
    for heading in found.unclear_columns():
        yield Question(f"What {heading} holds", "mapping", "COLUMN", f"{heading}=")
    for heading, rating in found.ratings.items():
        if rating["passing"] is None:
            text = f"What means a good answer in {heading} (with commas between values)"
            unless = "" if heading in found.wanted.get("label", ()) else "label"
            yield Question(text, "passing", "VALUE", f"{heading}=", unless=unless)
    for text in found.unclear_values:
        yield Question(f"The band that {text} means", "values", "BAND", f"{text}=")
    for role in found.unclear_roles:
        yield Question(f"Who {role} is", "values", "ROLE", f"{role}=", "", ["user", "assistant"])
    if found.lacks_reviewer:
        yield Question("The reviewer's name", "reviewer", "NAME")
    if found.lacks_scale:
        yield Question("The worst and best score, such as 1-5", "scale", "WORST-BEST")
    elif found.can_skip and not (found.unclear_values or found.unclear_roles):
        yield Question("Leave those rows out?", "skip_invalid", "")


def _ask(question: Question, given: dict[str, Any]) -> None:
    name, text = question.option, printable(question.text)
    if name == "passing":  # about a column that may just have turned out to be no rating
        holds = given.get("mapping", {}).get(question.before.removesuffix("="), question.unless)
        if not holds.startswith(("label", "score")):
            return
    if name == "skip_invalid":
        given[name] = click.confirm(text, abort=True, err=True)
        return
    plain = question.choices and all(printable(one) == one for one in question.choices)
    choices = [*question.choices, *["none"] * (question.after in ("=input", "=actual_output"))]
    kind = click.Choice(choices, case_sensitive=False) if plain else None
    answer = click.prompt(text, type=kind, err=True)
    if answer == "none" and answer not in question.choices and question.after:
        given[name] = {question.before + one: "keep" for one in question.choices} | given.get(
            name, {}
        )
    elif name == "passing":
        answers = [question.before + value.strip() for value in answer.split(",")]
        given[name] = [*given.get(name, []), *answers]
    elif name in ("mapping", "values"):
        key, _, value = f"{question.before}{answer}{question.after}".rpartition("=")
        given[name] = given.get(name, {}) | {key: value}
    else:
        given[name] = int(answer) if name == "header_row" else answer


def _how_to_answer(questions: list[Question]) -> str:
    ctx = click.get_current_context()
    flags = {param.name: param.opts[0] for param in ctx.command.params}
    words, blanks = this_command(), dict.fromkeys(q.blank for q in questions if q.blank)
    for question in (question for question in questions if question.option in flags):
        value = question.blank and f"{question.before}{question.blank}{question.after}"
        words += filter(None, [flags[question.option], value])
    how = f"To say so, fill in {' and '.join(blanks)}:" if blanks else "To leave those rows out:"
    if "HEADING=COLUMN" in blanks:
        how = f"If the header is another row, give --header-row N. {how}"
    return f"{how}\n  {shlex.join(words)}"


def this_command() -> list[str]:
    """The words of the running command, as it was given."""
    ctx = click.get_current_context()
    words = ["goldsmith", *ctx.command_path.removeprefix(ctx.find_root().command_path).split()]
    for param in sorted(ctx.command.params, key=lambda param: isinstance(param, click.Option)):
        assert param.name
        value = ctx.params[param.name]
        if ctx.get_parameter_source(param.name) == ParameterSource.DEFAULT:
            continue
        if isinstance(value, dict):
            value = [f"{key}={meaning}" for key, meaning in value.items()]
        flag = param.opts[:1] if isinstance(param, click.Option) else []
        for one in value if isinstance(value, list | tuple) else [value]:
            off = param.secondary_opts[:1]
            words += flag if one is True else off if one is False else [*flag, str(one)]
    return words
