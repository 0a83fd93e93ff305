"""The file formats, told apart by extension."""

from pathlib import PurePath

from goldsmith_core.errors import Refused

FORMATS = ("json", "jsonl", "csv", "tsv", "xlsx")
SEPARATORS = {"csv": ",", "tsv": "\t"}


def format_of(name: str) -> str:
    extension = PurePath(name).suffix.lower().removeprefix(".")
    if extension == "ndjson":
        return "jsonl"
    if extension not in (*FORMATS, "parquet"):
        endings = ", ".join(f".{known}" for known in FORMATS)
        raise Refused(
            f"{name}: the format is taken from the file's name, which must end in {endings} "
            "or, to be read, .parquet."
        )
    return extension


def is_table(name: str) -> bool:
    return format_of(name) not in ("json", "jsonl")
