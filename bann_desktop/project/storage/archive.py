"""The `.bann` file: a zip of `project.json` and the bulk data that it names.

An older one is brought up to the present format a version at a time, though tables only gain keys. A model is opened
from it, or from either of the other two files that hold one.
"""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path

import numpy as np

from bann_desktop import __version__
from bann_desktop.data.formats.decoding import guess_encoding
from bann_desktop.data.loaded import Source
from bann_desktop.export.model_json import read_model
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import Caption
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.scoring.model import ScoringModel
from bann_desktop.model.spelling import LONGEST_TEXT
from bann_desktop.model.table import Table
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.report import FOR_A_REVIEWER
from bann_desktop.project.storage.analyses import decode, encode
from bann_desktop.project.storage.setups import INTEGERS, Fetch
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import open_for_reading, replacing
from bann_desktop.support.saved import DAMAGE, Json, as_json

SUFFIX = ".bann"
FORMAT, VERSION = "bann-project", 3
LARGEST_UNPACKED = 8 << 30
LARGEST_MANIFEST = 512 << 20
_MANIFEST = "project.json"
_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError)

# A character takes at most four bytes, so this is enough for the parser to see that a text is too long.
_MOST_BYTES = 4 * (LONGEST_TEXT + 2)


def what_it_holds(analysis: Analysis) -> str:
    scored = analysis.scoring and analysis.scoring.source
    also = f', and of "{scored.name}", which was scored' if scored else ""
    return f"It holds every row and column of the table{also}. To share the formula alone, export a model file."


def require_project_name(path: Path) -> None:
    if path.suffix.lower() != SUFFIX:
        raise UserError(f'A project\'s name must end in {SUFFIX}, and "{path.name}" does not.')


def save_project(analysis: Analysis, path: Path) -> None:
    analysis.state.setup.protect_source(path)
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        stored: set[str] = set()

        def store(content: bytes) -> str:
            # Named by content, so that a column which several steps share is kept once.
            name = "data/" + hashlib.sha256(content).hexdigest()[:32]
            if name not in stored:
                stored.add(name)
                archive.writestr(name, content)
            return name

        saved = encode(analysis.without_passing_sheets(), store)
        manifest = {"format": FORMAT, "version": VERSION, "written_by": __version__, **saved}
        archive.writestr(_MANIFEST, json.dumps(manifest, indent=1, default=as_json))
        _check_size(archive, path)  # Never write what could not be opened again.


def open_project(path: Path) -> Analysis:
    damaged = UserError(f'"{path.name}" is damaged, or is not a BANN project. Try an earlier copy of it.')
    try:
        with open_for_reading(path) as file, zipfile.ZipFile(file) as archive:
            _check_size(archive, path)
            manifest = json.loads(_unpack(archive, _MANIFEST))
            _check_version(manifest, path)
            try:
                return decode(*upgraded(manifest, cache(partial(_unpack, archive))))
            except UserError:  # A formula or a setting that makes no sense is damage too.
                raise damaged from None
    except UserError:  # This already names its cause, and as a ValueError would be taken for damage.
        raise
    except (*_BROKEN_ZIP, *DAMAGE):
        raise damaged from None


def _unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more than the member's stated size is ever unpacked, so `_check_size` can trust that."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("packed by another method")
    with archive.open(member) as packed:
        return packed.read(member.file_size)


def _check_size(archive: zipfile.ZipFile, path: Path) -> None:
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > LARGEST_UNPACKED or archive.getinfo(_MANIFEST).file_size > LARGEST_MANIFEST:
        raise UserError(
            f'"{path.name}" is too large: a project can hold {LARGEST_UNPACKED >> 30} GB of data '
            f"and {LARGEST_MANIFEST >> 20} MB of names and history."
        )


def _check_version(manifest: Json, path: Path) -> None:
    if manifest["format"] != FORMAT or manifest["version"] < 1:
        raise ValueError("another kind of file")
    if manifest["version"] > VERSION:
        raise UserError(f'"{path.name}" was saved by a newer version of BANN Desktop. Update the app to open it.')


def open_model(path: Path) -> tuple[ScoringModel, Analysis | None]:
    """The model, and the analysis that it belongs to if the file is a project."""
    suffix = path.suffix.lower()
    if suffix == SUFFIX:
        analysis = open_project(path)
        return analysis.state.scoring_model(), analysis
    if suffix == ".json":
        return read_model(path), None
    if suffix == ".txt":
        return ScoringModel.bare(read_formula(path)), None
    raise UserError(f'"{path.name}" is not a model. A model is a .bann project, a .json export or a .txt formula.')


def require_project(analysis: Analysis | None, reason: str) -> Analysis:
    if analysis is None:
        raise UserError(f"{reason}, which only a {SUFFIX} project holds. Give the project, not an export of it.")
    return analysis


def read_formula(path: Path, table: Table | None = None, target: str = "y") -> Formula:
    with open_for_reading(path) as file:
        content = file.read(_MOST_BYTES)
    text = content.decode(guess_encoding(Source(path.name, content), usual="cp1252"), errors="replace")
    try:
        return parse_formula(text, table, target)
    except UserError as error:
        raise UserError(f'"{path.name}" is not a formula. {error}') from None


def upgraded(saved: Json, fetch: Fetch) -> tuple[Json, Fetch]:
    """The project as the present version has it, and a way to fetch its bulk data."""
    if saved["version"] > 2:
        return saved, fetch
    made: dict[str, bytes] = {}

    def joined(*names: str) -> str:
        rows = np.concatenate([np.arange(0), *(np.frombuffer(fetch(name), INTEGERS) for name in names)])
        made[name := "+".join(("", *names))] = np.sort(rows).astype(INTEGERS).tobytes()
        return name

    saved = _from_version_2(_from_version_1(saved) if saved["version"] == 1 else saved, joined, fetch)
    return saved, lambda name: made[name] if name in made else fetch(name)


def _from_version_2(saved: Json, joined: Callable[..., str], fetch: Fetch) -> Json:
    """A split becomes one fold, whose formula is the very one that was trained on its fit rows.

    Every step's effect is measured again, since it was judged by the typical miss. The report's units become
    the target's, and a report with no section left out becomes today's usual one.
    """
    setups: list[Json] = []
    folds: list[Json] = []
    validations: list[Json] = []
    report = saved["report"]

    @cache
    def setup_for(index: int, on_all_rows: bool) -> int:
        old = saved["setups"][index]
        plan, (fit, *others) = old["plan"], (old["split"][part] for part in ("fit", "validation", "test"))
        holds_out = plan is not None and any(map(fetch, others))
        folds.append(
            {
                "by": plan["by"] if holds_out else None,
                "column": plan["column"] if holds_out else None,
                "learnt": joined(fit, *others) if on_all_rows else fit,
                "folds": [{"fit": fit, "held_out": joined(*others)}] if holds_out else [],
                "sealed": joined(),
                "clusters": None,
            }
        )
        # A random split was what a user got for not choosing.
        chosen = plan and {"by": None if plan["by"] == "random" else plan["by"], "sealed_from": plan.get("test_from")}
        unit = report and report["units"].strip()
        old = {**old, "captions": {old["target"]["name"]: asdict(Caption(unit=unit))} if unit and old["target"] else {}}
        setups.append({**old, "plan": plan and {**plan, **chosen, "sealed_share": 0}, "folds": len(folds) - 1})
        return len(setups) - 1

    @cache
    def validation_for(index: int, formula: str) -> int | None:
        place = setups[setup_for(index, False)]["folds"]
        if not folds[place]["folds"]:
            return None
        validations.append({"formula": formula, "fold_formulas": [formula], "folds": place, "had_given_rules": False})
        return len(validations) - 1

    def state(old: Json) -> Json:
        tested = None if old["resplit"] else old["before_refit"] or old["trained"]
        return {
            **old,
            "setup": setup_for(old["setup"], bool(old["on_all_rows"])),
            "validation": tested and validation_for(old["setup"], tested),
            "effect": None,
            "skips": 0,
        }

    def size(old: Json) -> Json:
        rows = "validation" if old["folds_mse"] is None else "folds"
        held_out = {"held_out_mse": old[f"{rows}_mse"], "held_out_figure": old.get(f"{rows}_figure")}
        return {**old, **held_out, "fold_formulas": [] if old["validation_mse"] is None else [old]}

    return {
        **saved,
        "history": [*map(state, saved["history"])],
        "kept": [*map(state, saved["kept"])],
        "curves": [{**curve, "steps": [*map(size, curve["steps"])]} for curve in saved["curves"]],
        "report": report and {**report, "left_out": report["left_out"] or [*FOR_A_REVIEWER]},
        "setups": setups,
        "folds": folds,
        "validations": validations,
    }


def _from_version_1(saved: Json) -> Json:
    # Version 1 had no slopes to forbid, so they are allowed once the user changes the style.
    options = {**saved["options"], "style": "network", "scale": None, "kinds": [*saved["options"]["kinds"], "slope"]}
    history = [{**entry, "decision": None, "retrainings": None} for entry in saved["history"]]
    # Each size has all its rules in its own text, so it lists none by number.
    whole_in_text = {"rules": [], "amounts": [], "written": [], "scale_reason": ""}
    curves = [
        {**curve, "rules": [], "steps": [step | whole_in_text for step in curve["steps"]]} for curve in saved["curves"]
    ]
    lacking: Json = {"kept": [], "retrainings": [], "report": None, "scoring": None}
    return {**saved, **lacking, "curves": curves, "options": options, "history": history}
