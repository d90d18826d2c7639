"""Workbooks worked out by a real spreadsheet program."""

import shutil
import subprocess

import openpyxl
import pytest


def columns_of(path, **options):
    return {name: cells for name, *cells in zip(*openpyxl.load_workbook(path, **options).active.values, strict=True)}


def recalculate(*paths):
    """By file name, the columns of each workbook's Predictions sheet. The workbooks share a folder."""
    if not (program := shutil.which("soffice")):
        pytest.skip("LibreOffice (soffice) is not installed")
    for path in paths:
        openpyxl.load_workbook(path).save(path)  # This drops the results that were stored with the formulas.
        assert set(columns_of(path, data_only=True)["prediction"]) == {None}
    folder = paths[0].parent
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [program, profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out"]
    subprocess.run([*command, *paths], check=True, capture_output=True, timeout=300)
    return {path.stem: columns_of(folder / "out" / path.name, data_only=True) for path in paths}
