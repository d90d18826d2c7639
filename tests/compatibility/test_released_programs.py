"""Programs written against each release. They are never changed."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def declare_commands(folder):
    """Write what installing the project would, so that the program finds the commands as they are declared now."""
    project = tomllib.loads((HERE.parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    installed = folder / f"{project['name'].replace('-', '_')}-0.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text(f"Name: {project['name']}\nVersion: 0\n", encoding="utf-8")
    lines = []
    for group, key in (("console_scripts", "scripts"), ("gui_scripts", "gui-scripts")):
        lines += [f"[{group}]", *(f"{name} = {function}" for name, function in project[key].items())]
    (installed / "entry_points.txt").write_text("\n".join(lines), encoding="utf-8")


@pytest.mark.parametrize("program", ["released_program.py", "release_2_program.py", "release_3_program.py"])
def test_a_program_for_a_release(tmp_path, program):
    declare_commands(tmp_path)
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, [tmp_path, HERE.parents[1]]))}
    command = [sys.executable, HERE / program]
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
