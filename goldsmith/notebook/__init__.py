"""`goldsmith.assess`, for a notebook or a script.

The work is done by a child process, in a temporary home. The caller's process may have an event
loop, another Django project, or modules named like Goldsmith's own (`metrics`, `accounts`). So this
side imports only the standard library.
"""

import copy
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from goldsmith.notebook.tables import as_text, files_of

# What Python needs to start. No setting of Goldsmith's or Django's, and no key, is passed on.
ENVIRONMENT = (
    "PATH",
    "LANG",
    "LC_",
    "LD_",
    "DYLD_",
    "SYSTEMROOT",
    "WINDIR",
    "USERPROFILE",
    "CONDA",
)
# Goldsmith and the caller's installed packages go after the standard library, and before the rest.
START = """
import site, sys
own = [sys.path.index(each) for each in site.getsitepackages() if each in sys.path]
at = min(own, default=len(sys.path))
sys.path[at:at] = sys.argv[2:]
from goldsmith.notebook.child import main
main(sys.argv[1])
"""
COUNTS = ("threshold", "true_pass", "false_pass", "true_fail", "false_fail", "unscored")
FIGURES = ("false_pass_rate", "false_fail_rate", "kappa")


class AssessError(ValueError):
    """The data cannot be assessed. The message says why."""


class OpenQuestions(AssessError):
    """The data does not say what it means. The message names the arguments that do."""


class Report:
    """How each judge does against people's labels. A notebook shows it with its picture."""

    def __init__(self, formats: dict[str, Any]) -> None:
        self._formats = formats

    def to_dict(self) -> dict[str, Any]:
        """What `goldsmith assess --json` prints."""
        return copy.deepcopy(self._formats["data"])

    def to_markdown(self) -> str:
        """What `goldsmith assess --out report.md` writes."""
        return str(self._formats["md"])

    def to_html(self) -> str:
        """What `goldsmith assess --out report.html` writes."""
        return str(self._formats["html"])

    def to_frame(self) -> Any:
        """A pandas DataFrame, with a row for each criterion and judge."""
        try:
            import pandas
        except ImportError:
            raise ImportError("to_frame() needs pandas. Install it, or use to_dict().") from None
        parts = {"": "value", "_low": "low", "_high": "high"}
        figures = {name + end: (name, part) for name in FIGURES for end, part in parts.items()}
        rows = [
            [criterion, name, judge["state"], *(judge[count] for count in COUNTS)]
            + [judge[figure].get(part) for figure, part in figures.values()]
            for criterion, report in self._formats["data"]["criteria"].items()
            for name, judge in report["judges"].items()
        ]
        frame = pandas.DataFrame(rows, columns=["criterion", "judge", "state", *COUNTS, *figures])
        return frame.astype(dict.fromkeys(figures, float))

    def __repr__(self) -> str:
        return self.to_markdown()

    def _repr_html_(self) -> str:
        return str(self._formats["notebook"])


def assess(
    data: Any,
    *,
    map: Mapping[Any, str] | None = None,
    passes: Any = None,
    unlabelled: Any = None,
    values: Mapping[Any, str] | None = None,
    scale: str = "",
    reviewer: str = "",
    rubric: str | os.PathLike[str] | None = None,
    rows: str = "",
    sheet: str = "",
    header_row: int | None = None,
    skip_invalid: bool = False,
) -> Report:
    """Report how a judge does against people's labels. Nothing is stored.

    Args:
        data: A DataFrame, a list of dicts or a path, with a row for each answer. Give a list of
            those to join several tables.
        map: What a column holds, such as `{"bot": "actual_output", "polite": "label:tone"}`.
        passes: The values that mean a good answer, such as `[True]`, or `{"judge": [1]}` by column.
        unlabelled: The values that are no label.
        values: The band that a label means, such as `{5: "best"}`.
        scale: The judge's worst and best score, such as `"1-5"`.
        reviewer: Who labelled, if the data does not say.
        rubric: The path of a rubric, in place of pass or fail.
        rows: In a JSON file, the key of the list that holds the rows.
        sheet: In a workbook, the sheet to read.
        header_row: In a file, the row that has the headings, counted from 1.
        skip_invalid: Leave unusable rows out.

    Raises:
        OpenQuestions: The data does not say what a column or a value means.
        AssessError: The data cannot be assessed for another reason.
    """
    options = {
        "mapping": _pairs("map", map),
        "passing": _passing(passes),
        "unlabelled": _texts(unlabelled),
        "values": _pairs("values", values),
        "scale": "-".join(_texts(scale)),
        "reviewer": reviewer,
        "rubric_file": rubric and os.fspath(rubric),
        "rows": rows,
        "sheet": sheet,
        "header_row": header_row,
        "skip_invalid": skip_invalid,
    }
    with tempfile.TemporaryDirectory(prefix="goldsmith-") as name:
        folder = Path(name)
        answer = _in_a_child(folder, {"files": files_of(data, folder), **options})
    if "error" in answer:
        raise (OpenQuestions if answer["asks"] else AssessError)(answer["error"])
    return Report(answer)


def _pairs(argument: str, given: Mapping[Any, str] | None) -> dict[str, str]:
    if not isinstance(given or {}, Mapping):
        raise TypeError(f"{argument} is a dict, not a {type(given).__name__}.")
    return {as_text(key): as_text(meaning) for key, meaning in (given or {}).items()}


def _passing(passes: Any) -> list[str]:
    if not isinstance(passes, Mapping):
        return _texts(passes)
    return [f"{as_text(column)}={text}" for column, some in passes.items() for text in _texts(some)]


def _texts(given: Any) -> list[str]:
    """Of one value, or of a list of them."""
    if given is None:
        return []
    is_one = isinstance(given, str) or not hasattr(given, "__iter__")
    return [as_text(value) for value in ([given] if is_one else given)]


def _in_a_child(folder: Path, job: dict[str, Any]) -> dict[str, Any]:
    (folder / "job.json").write_text(json.dumps(job), encoding="ascii")
    env = {name: value for name, value in os.environ.items() if name.startswith(ENVIRONMENT)}
    env |= dict.fromkeys(("GOLDSMITH_HOME", "TMPDIR", "TEMP"), str(folder))
    done = subprocess.run(
        [sys.executable, "-I", "-c", START, str(folder), *_import_path()],
        env=env | {"DJANGO_SETTINGS_MODULE": "goldsmith.settings"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode:
        said = done.stderr.decode(errors="replace")[-4000:]
        raise RuntimeError(f"Goldsmith's process ended with status {done.returncode}.\n{said}")
    return dict(json.loads((folder / "answer.json").read_text(encoding="ascii")))


def _import_path() -> list[str]:
    """Goldsmith's folder, and those that packages are installed in. Not the user's own code."""
    folders = (Path(each).resolve() for each in sys.path)
    installed = [each for each in folders if any(each.glob("*.dist-info"))]
    return [str(each) for each in (Path(__file__).resolve().parents[2], *installed)]
