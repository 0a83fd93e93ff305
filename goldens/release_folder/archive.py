"""A release's files: making them, keeping them as a zip, and writing them out."""

import io
import json
import textwrap
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml
from django.template.loader import render_to_string

from goldens import runtime
from goldens.release_folder import lock
from goldens.release_folder.cautions import private_hosts
from goldens.releases.provisional import accepted_in_words
from goldens.runtime.comparisons import Plan
from goldens.runtime.criteria import JUDGES
from goldens.runtime.integrity import LOCK, changed_files
from goldens.runtime.obstacles import NO_SECRETS, key_variables
from goldens.runtime.summary import FILE as SUMMARY
from goldsmith_core.errors import Refused
from metrics.judge import engine

Files = dict[str, bytes]
PACKAGES = {"anthropic": "anthropic", "gemini": "google-genai"}


def archive_from(
    contract: dict[str, Any], goldens: Iterable[Any], plan: dict[str, Any], card: dict[str, Any]
) -> bytes:
    """The folder as a zip. `goldens` is streamed twice, never loaded all at once."""
    files = common_files(contract, [plan], plan)
    report = render_to_string("goldens/report.html", card | {"contract": contract})
    files["report.html"] = report.encode()
    files[LOCK] = lock.write({**files, "goldens.json": _json_list(goldens)})
    pieces = {name: iter([content]) for name, content in files.items()}
    return packed(pieces | {"goldens.json": _json_list(goldens)})


def common_files(contract: dict[str, Any], plans: Sequence[Plan], judge_file: Plan) -> Files:
    """The files that stand at the top of a release, of one judge or of several."""
    about, code = _about(contract, plans), code_files()
    texts = {
        "README.md": render_to_string("goldens/readme.md", about),
        "workflow.yml": render_to_string("goldens/workflow.yml", about),
        ".gitignore": f"__pycache__/\n{SUMMARY}\n",
        "contract.yaml": yaml.safe_dump(contract, sort_keys=False, width=100),
        "judge.json": _json({**judge_file, "release": about["release"]}),
        "judge-requirements.txt": _requirements(contract, plans),
        f"test_{contract['metric_id']}.py": code.pop("test"),
        **code,
    }
    return {name: text.encode() for name, text in texts.items()}


def code_files() -> dict[str, str]:
    """The source that is the same in every release: "test", and its modules by their paths."""
    texts = {"test": _source(Path(__file__).with_name("generated_test.py"))}
    for package, place in ((runtime, "goldsmith_judge"), (engine, "goldsmith_judge/engine")):
        sources = sorted(Path(package.__path__[0]).glob("*.py"))
        texts |= {f"{place}/{file.name}": _source(file) for file in sources}
    return texts


def usual_folder(metric: str) -> str:
    """The dot keeps a project's packaging and its own pytest from looking inside."""
    return f".evals/{metric}"


def _about(contract: dict[str, Any], plans: Sequence[Plan]) -> dict[str, Any]:
    """`release` repeats part of the contract for the test, which may lack a YAML parser."""
    calibration = contract["calibration"]
    release: dict[str, Any] = {
        "title": "{metric_id}, release {dataset_version}".format_map(contract)
    }
    if len(plans) == 1:
        accepted = calibration.get("provisional")
        release |= {
            "deepeval": contract["deepeval_api"],
            "verified": calibration["verified"],
            "provisional": accepted_in_words(accepted) if accepted else "",
            "refuted": calibration.get("refuted", False),
            "confirmed_on": calibration["confirmed_on"],
            "max_age_days": contract["max_age_days"],
        }
    return {
        "contract": contract,
        "metric": contract["metric_id"],
        "folder": usual_folder(contract["metric_id"]),
        "keys": list(filter(str.isidentifier, key_variables(plans))),
        "is_private": any(map(private_hosts, plans)),
        "no_secrets_lines": textwrap.wrap(NO_SECRETS, 98),
        "release": release,
    }


def _json_list(items: Iterable[Any]) -> Iterator[bytes]:
    """`_json(list(items))`, an item at a time."""
    opening = "["
    for item in items:
        yield f"{opening}{_json([item])[1:-3]}".encode()
        opening = ","
    yield b"[]\n" if opening == "[" else b"\n]\n"


def _json(data: Any) -> str:
    return f"{json.dumps(data, indent=1, ensure_ascii=False)}\n"


def _source(file: Path) -> str:
    """A module's source, with its imports rewritten to work inside a release folder."""
    code = file.read_text(encoding="utf-8").replace("from goldens.runtime.", "from .")
    return code.replace("from metrics.judge.engine.", "from .engine.")


def _requirements(contract: dict[str, Any], plans: Sequence[Plan]) -> str:
    """Pins DeepEval, json-repair, and the packages that the judge's provider and vetoes need."""
    definitions = [member["definition"] for plan in plans for member in plan["members"]]
    extras = {"json-repair"} | {PACKAGES.get(each["model"]["provider"]) for each in definitions}
    vetoes = [veto for each in definitions for veto in each["vetoes"]]
    extras |= {"regex" for veto in vetoes if veto["must_match"] or veto["must_not_match"]}
    pins = [f"{name}=={version(name)}\n" for name in sorted(filter(None, extras))]
    return "".join([f"deepeval=={contract['deepeval_api']}\n", *pins])


def packed(files: Mapping[str, Iterator[bytes]]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)  # with a fixed date
            entry.external_attr = 0o644 << 16
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w") as file:
                file.writelines(files[name])
    return buffer.getvalue()


def unpacked(archive: bytes, *only: str) -> Files:
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        return {name: opened.read(name) for name in only or opened.namelist()}


def check_folder_is_free(folder: Path, metric: str, *, joint: bool = False) -> None:
    """Refuse to overwrite anything but an earlier release of the same metric."""
    ours = {"README.md", "workflow.yml", ".gitignore", "report.html", f"test_{metric}.py"}
    ours |= {"contract.yaml", "goldens.json", "judge.json", *([JUDGES] if joint else [])}
    if (folder / LOCK).exists() and (folder / f"test_{metric}.py").exists():
        try:
            locked = json.loads((folder / LOCK).read_bytes())["files"]
            ours -= {name.partition("/")[0] for name in locked}
        except (ValueError, TypeError, KeyError, AttributeError):
            ours = set()  # a damaged lock is mended by exporting again
    taken = sorted(name for name in ours if (folder / name).exists())
    if folder.is_file() or taken:
        what = f"{folder / taken[0] if taken else folder}"
        raise Refused(
            f"{what} is no part of a release of {metric}, and would be overwritten. Move it, or "
            "choose another folder."
        )


def write_out(folder: Path, archive: bytes) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as opened:
            for file in _left_over(folder, opened.namelist()):
                file.unlink()
            opened.extractall(folder)
    except OSError as error:
        raise Refused(f"{folder} cannot be written: {error.strerror}.") from error


def _left_over(folder: Path, kept: Sequence[str]) -> list[Path]:
    """The unedited files of the folder's last release that this one lacks, such as a judge's."""
    try:
        locked = json.loads((folder / LOCK).read_bytes())
        names = locked["files"].keys() - {*kept, *changed_files(folder, locked)}
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return []
    files = [folder / name for name in names]
    return [f for f in files if f.is_file() and f.resolve().is_relative_to(folder.resolve())]
