"""A release's goldens while it is being made. They may be too large to keep in memory."""

import json
from collections.abc import Iterable, Iterator
from typing import IO, Any


class GoldensOnDisk:
    """Kept in a temporary file, one to a line. Finish one pass before starting the next."""

    def __init__(self, file: IO[bytes], goldens: Iterable[tuple[int, dict[str, Any]]]) -> None:
        self.file = file
        self.names: dict[int, str] = {}  # by case id
        for case_id, golden in goldens:
            self.names[case_id] = golden["name"]
            file.write(f"{json.dumps(golden)}\n".encode())

    def __iter__(self) -> Iterator[dict[str, Any]]:
        self.file.seek(0)
        return map(json.loads, self.file)

    def by_case(self) -> Iterator[tuple[int, dict[str, Any]]]:
        return zip(self.names, self, strict=True)
