import dataclasses
import errno
import json
import os
import random
import subprocess
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pytest

from bann_desktop.data.loaded import Source
from bann_desktop.data.reader import read_cells, read_table
from bann_desktop.model.table import Table
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.storage import archive
from bann_desktop.project.storage.archive import open_project, save_project
from bann_desktop.project.verdicts.review import review
from bann_desktop.support.errors import UserError
from tests.project.analyses import opened, trained, worked_on

MANIFEST = "project.json"


def plain(value):
    """Every field at every depth, so that one which is added later and not saved fails the comparison."""
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [plain(item) for item in value]
    return value.astype(float).tobytes() if isinstance(value, np.ndarray) else value


@pytest.fixture
def path(tmp_path):
    save_project(worked_on(), tmp_path / "été.bann")
    return tmp_path / "été.bann"


def members_of(path):
    with zipfile.ZipFile(path) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def repack(path, members):
    with zipfile.ZipFile(path, "w") as packed:
        for name, content in members.items():
            packed.writestr(name, content)


def refusal(path):
    """The message, or None if the project opens and every step of it can be used."""
    try:
        analysis = open_project(path)
    except UserError as error:
        return str(error)
    for state in (entry.state for entry in analysis.entries if entry.state.formula):
        assert review(state).scorecard.own.errors.rows
        assert state.scoring_model().rows
    return None


@pytest.mark.parametrize("make", [opened, trained, worked_on])
def test_a_project_reopens_the_same(make, tmp_path):
    save_project(make(), tmp_path / "p.bann")
    assert plain(open_project(tmp_path / "p.bann")) == plain(make())


def test_a_reopened_project_still_has_its_cells_and_can_be_saved_again(path):
    again = open_project(path)
    assert list(read_cells(again.state.setup.loaded).columns[1])[7] == "ask"
    before = members_of(path)
    save_project(again, path)
    assert members_of(path) == before


def test_levels_that_an_earlier_release_kept_apart_for_a_no_break_space_are_joined(tmp_path):
    loaded = read_table(Source("t.csv", b"Town,Sales\nLe Mans,1\nRome,2\nLe Mans,3\n"))
    apart = dataclasses.replace(loaded.table["Town"], levels=("Le Mans", "Le\xa0Mans"))
    save_project(
        Analysis.of(dataclasses.replace(loaded, table=Table.of(apart, loaded.table["Sales"]))), tmp_path / "p.bann"
    )
    assert open_project(tmp_path / "p.bann").state.setup.table["Town"].is_one_of(["le mans"]).all()


def test_steps_share_one_copy_of_the_table(path):
    assert len(json.loads(members_of(path)[MANIFEST])["tables"]) == 1
    assert len({id(entry.state.setup.table) for entry in open_project(path).entries}) == 1


def assert_saving_fails_and_loses_nothing(path, message):
    before = path.read_bytes()
    with pytest.raises(UserError, match=message):
        save_project(trained(), path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("room", [0, 3000, 9000])
def test_a_full_disk(path, room):
    resource = pytest.importorskip("resource", reason="needs a limit on file sizes")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        assert_saving_fails_and_loses_nothing(path, "disk is full")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def failing_with(number):
    def fail(*_, **__):
        raise OSError(number, os.strerror(number))

    return fail


@pytest.mark.parametrize(
    ("owner", "step", "number", "message"),
    [
        (os, "open", errno.EROFS, "read-only"),
        (os, "open", errno.EACCES, "read-only"),
        (os, "fsync", errno.ENOSPC, "disk is full"),
        (Path, "replace", errno.EACCES, "open in another program"),
    ],
)
def test_a_refusal_by_the_system(path, monkeypatch, owner, step, number, message):
    monkeypatch.setattr(owner, step, failing_with(number))
    assert_saving_fails_and_loses_nothing(path, message)


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="permission bits do not bind this user")
@pytest.mark.parametrize("locked", [".", "été.bann"])
def test_a_read_only_folder_or_file(path, locked):
    (path.parent / locked).chmod(0o500)
    assert_saving_fails_and_loses_nothing(path, "read-only")


def test_a_kill_in_the_middle_of_saving(path):
    script = """
import sys, zipfile, pathlib
from bann_desktop.project.storage.archive import open_project, save_project
def halt(archive):
    archive.fp.flush()
    print("half written", flush=True)
    sys.stdin.read()
analysis = open_project(pathlib.Path(sys.argv[1]))
zipfile.ZipFile.close = halt
save_project(analysis.at(0), pathlib.Path(sys.argv[1]))
"""
    before = path.read_bytes()
    with subprocess.Popen([sys.executable, "-c", script, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as saver:
        assert saver.stdout.readline().strip() == b"half written"
        saver.kill()
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == before


def test_a_project_that_could_not_be_opened_again_is_not_saved(path, monkeypatch):
    monkeypatch.setattr(archive, "LARGEST_UNPACKED", 1000)
    assert_saving_fails_and_loses_nothing(path, "too large")


def test_an_oversized_project_is_refused_from_its_stated_sizes(path):
    with zipfile.ZipFile(path, "a") as packed:
        packed.writestr("data/more", b"")
        packed.getinfo("data/more").file_size = archive.LARGEST_UNPACKED
    assert "too large" in refusal(path)


def test_a_newer_project_asks_for_an_update(path):
    repack(path, {MANIFEST: json.dumps({"format": archive.FORMAT, "version": archive.VERSION + 1})})
    assert "newer version" in refusal(path)


@pytest.mark.parametrize("manifest", [None, "", "[]", "{}", "[" * 100_000, b"\xff"], ids=range(6))
def test_another_kind_of_zip_is_refused(path, manifest):
    repack(path, {"other.txt": ""} if manifest is None else {MANIFEST: manifest})
    assert "not a BANN project" in refusal(path)


def test_a_file_cut_short_is_refused(path):
    whole = path.read_bytes()
    for length in (*range(0, len(whole), 499), len(whole) - 1):
        path.write_bytes(whole[:length])
        assert "damaged" in refusal(path)


def test_a_changed_byte_is_noticed_or_harmless(path):
    whole, expected, chance = path.read_bytes(), plain(worked_on()), random.Random(0)
    for place in chance.sample(range(len(whole)), 150):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << chance.randrange(8)]) + whole[place + 1 :])
        assert refusal(path) or plain(open_project(path)) == expected


def slots(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from slots(child)


def test_a_wrong_value_in_the_manifest_is_refused_on_opening_or_harmless(path):
    members, chance = members_of(path), random.Random(0)
    wrong = [None, -1, 0, 10**30, 0.5, "", "x", "Lift", "y = 1 + 1 if q > 1", [], {}, True, *list(members)[:3]]
    messages = set()
    for _ in range(120):
        manifest = json.loads(members[MANIFEST])
        node, key = chance.choice(list(slots(manifest)))
        node[key] = chance.choice(wrong)
        repack(path, {**members, MANIFEST: json.dumps(manifest)})
        messages.add(refusal(path))
    refusals = messages - {None}
    assert refusals
    assert all(path.name in message for message in refusals)
