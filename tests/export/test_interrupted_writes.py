"""A file of rows that is cut short leaves nothing behind, in its own folder or among the temporary files."""

import gc
import os
import subprocess
import sys
from pathlib import Path

import pytest

from bann_desktop.export.rows import write_rows
from bann_desktop.support import files
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT

HALTING = """
import pathlib, sys
from xlsxwriter.packager import Packager
from bann_desktop.export.rows import write_rows
from bann_desktop.support.progress import SILENT
def halt(*_):
    print("half written", flush=True)
    sys.stdin.read()
def cells():
    yield from range(30_000)
    if sys.argv[2] == "rows":
        halt()
    yield 0
Packager._write_workbook_file = halt
write_rows(["Pay"], [cells()], 30_001, pathlib.Path(sys.argv[1]), SILENT)
"""


@pytest.mark.parametrize(("name", "stage"), [("out.xlsx", "rows"), ("out.xlsx", "packing"), ("out.csv", "rows")])
def test_a_kill(tmp_path, name, stage):
    command, pipe = [sys.executable, "-c", HALTING, tmp_path / name, stage], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env={**os.environ, "TMPDIR": str(tmp_path)}) as writer:
        assert writer.stdout.readline().strip() == b"half written"
        writer.kill()
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [1, 50, 5000])
def test_a_full_disk(tmp_path, rows):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        with pytest.raises(UserError, match="disk is full"):
            write_rows(["Pay"], [range(rows)], rows, tmp_path / "out.xlsx", SILENT)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    gc.collect()
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that is always full")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [1, 5000])
def test_a_full_disk_that_is_not_that_of_the_temporary_files(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(files, "_nameless_file", lambda folder: Path("/dev/full").open("w+b"))  # noqa: SIM115
    with pytest.raises(UserError, match="disk is full"):
        write_rows(["Pay"], [range(rows)], rows, tmp_path / "out.xlsx", SILENT)
    gc.collect()  # An archive that was left open complains as it is collected.
