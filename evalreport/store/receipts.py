"""Which files in a folder evalreport wrote, told by their content. Only those may be replaced or deleted.

Before a file appears, its path and digest are in a receipt. Each writer adds a receipt of its own, which repeats those
that it read, and only then deletes them. So writers that overlap without a lock lose no entry.
"""

import re
import uuid
from collections.abc import Iterable
from contextlib import suppress

from evalreport.store.folder import WORK, Folder
from evalreport.store.result_json import adapter, strict_json

_RECEIPT = re.compile(r"written-\w+\.json")
_REMEMBERED = 1000  # entries, beside those of the files that are there


class Receipts:
    def __init__(self, folder: Folder) -> None:
        contents = None
        while contents is None:
            there = (name for name, entry in folder.entries(WORK).items() if entry.kind == "file")
            self.paths = [f"{WORK}/{name}" for name in there if _RECEIPT.fullmatch(name)]
            with suppress(FileNotFoundError):  # another writer has just merged one into a new one
                contents = list(map(folder.read, self.paths))
        self.entries: list[tuple[str, str]] = []  # a file's path and digest, the latest last
        for content in contents:
            with suppress(ValueError):
                self.entries += adapter(list[tuple[str, str]]).validate_json(content)

    def merged(self, files: Iterable[tuple[str, str]]) -> tuple[str, bytes]:
        """The path and content of the receipt that takes their place, and adds these files."""
        entries = list(dict.fromkeys(reversed([*self.entries[-_REMEMBERED:], *files])))
        return f"{WORK}/written-{uuid.uuid4().hex}.json", strict_json(entries[::-1])
