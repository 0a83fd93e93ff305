"""The process that does the work of `goldsmith.assess`. Its home is a temporary folder."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import django
from django.core.serializers.json import DjangoJSONEncoder

from goldsmith_core.errors import Refused

if TYPE_CHECKING:
    from exchange.commands.reading import Question

ARGUMENTS = {"mapping": "map", "passing": "passes"}  # the others have their option's name
COLUMNS = "input, actual_output, id, label, note, score, reason, keep or ignore"


def main(folder: str) -> None:
    django.setup()
    job = json.loads(Path(folder, "job.json").read_text(encoding="ascii"))
    answer = json.dumps(
        _answer(job, Path(folder, "data.json")), cls=DjangoJSONEncoder, allow_nan=False
    )
    inside = json.dumps(folder + os.sep)[1:-1]
    Path(folder, "answer.json").write_text(answer.replace(inside, ""), encoding="ascii")


def _answer(job: dict[str, Any], in_memory: Path) -> dict[str, Any]:
    from exchange.assess.command_storing import Unlabelled
    from exchange.assess.commands import assess_files
    from goldsmith.status.documents import WRITERS
    from goldsmith.status.documents.html import as_notebook_output
    from goldsmith_core.database import prepare_database

    asked: list[Question] = []

    def how_to_answer(questions: list["Question"]) -> str:
        asked.extend(questions)
        return in_python(questions)

    def renamed(text: str) -> str:
        """A lone table in memory is no file to the caller."""
        if job["files"] != [str(in_memory)]:
            return text
        return text.replace(str(in_memory), "data").replace(in_memory.name, "data")

    try:
        prepare_database()
        data, document = assess_files(**job, how_to_answer=how_to_answer)
    except Unlabelled as found:
        how = 'If a column holds them, add to the call:\n  map={"HEADING": "label"},'
        offer = "Otherwise, label them now with the command: goldsmith assess FILE --label"
        return {"error": renamed(f"{found}\n{how}\n{offer}"), "asks": True}
    except Refused as refusal:
        why = re.sub(r"(?<= with )--scale\b", "the argument scale", str(refusal))
        return {"error": renamed(why), "asks": bool(asked)}
    reading, notices = renamed(document.reading), list(map(renamed, document.notices))
    data |= {"reading": reading, "notices": notices}
    document = replace(document, reading=reading, notices=notices)
    formats = {name: write(document) for name, write in WRITERS.items()}
    return {"data": data, "notebook": as_notebook_output(document), **formats}


def in_python(questions: list["Question"]) -> str:
    """The arguments that answer these questions, with blanks to fill in."""
    entries: dict[str, list[str]] = {}
    single: dict[str, str] = {}
    for question in questions:
        name, blank = ARGUMENTS.get(question.option, question.option), question.blank
        if name not in ("map", "passes", "values"):
            single[name] = {"skip_invalid": "True", "header_row": blank}.get(name, f'"{blank}"')
            continue
        key, _, value = f"{question.before}{blank}{question.after}".rpartition("=")
        filled = f"[{value}]" if name == "passes" else repr(value)
        entries.setdefault(name, []).append(f"{key!r}: {filled}")
    arguments = {name: f"{{{', '.join(some)}}}" for name, some in entries.items()} | single
    blanks = " and ".join(dict.fromkeys(each.blank for each in questions if each.blank))
    how = f"To say so, add to the call, and fill in {blanks}:"
    lines = [how if blanks else "To leave those rows out, add to the call:"]
    lines += [f"  {name}={value}," for name, value in arguments.items()]
    return "\n".join(lines + [f"COLUMN is {COLUMNS}."] * ("COLUMN" in blanks))
