"""Workbooks worked out by a real spreadsheet program."""

import shutil
import subprocess

import openpyxl
import pytest


def columns_of(book):
    return {name: cells for name, *cells in zip(*book["Predictions"].values, strict=True)}


def stored_results(path):
    return openpyxl.load_workbook(path, data_only=True)


def recalculate(*paths):
    """By file name, each workbook with its results worked out afresh. The workbooks share a folder."""
    if not (program := shutil.which("soffice")):
        pytest.skip("LibreOffice (soffice) is not installed")
    for path in paths:
        openpyxl.load_workbook(path).save(path)  # This drops the results that were stored with the formulas.
    assert set(columns_of(stored_results(paths[0]))["prediction"]) == {None}
    folder = paths[0].parent
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [program, profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out"]
    subprocess.run([*command, *paths], check=True, capture_output=True, timeout=600)
    return {path.stem: stored_results(folder / "out" / path.name) for path in paths}
