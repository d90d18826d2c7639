"""Where a table comes from: a file, or pasted cells."""

import os
from pathlib import Path

from bann_desktop.data.limits import require_file_size
from bann_desktop.data.loaded import Source
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import open_for_reading

# What to offer in a file dialog. The content decides how a file is read, whatever it is called.
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

PASTED = "Pasted cells"


def open_source(path: Path) -> Source:
    with open_for_reading(path) as file:
        require_file_size(path.name, os.fstat(file.fileno()).st_size)
        try:
            return Source(path.name, file.read(), path)
        except OSError as error:
            raise UserError(f'"{path.name}" could not be read: {error.strerror}.') from None


def pasted_source(text: str) -> Source:
    if not text.strip():
        raise UserError("There is nothing to paste. Copy the cells, with their header, and try again.")
    content = text.encode("utf-8", errors="replace")
    require_file_size(PASTED, len(content))
    return Source(PASTED, content)
