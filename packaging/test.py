"""Run the tests: `python3 packaging/test.py`. Any arguments go to pytest."""

import os
import sys

from environment import ROOT, call, stop_if, working_environment

# Outside Linux the windows are real, and would take the keyboard from each other. So one process has all their tests.
SHARING = "worksteal" if sys.platform == "linux" else "loadgroup"
IN_PARALLEL = ["--numprocesses=auto", "--maxprocesses=4", f"--dist={SHARING}"]

if __name__ == "__main__":
    python = working_environment("dev")
    from bann_desktop.system_libraries import library_problem

    stop_if(library_problem())
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The test processes already fill the cores.
    sys.exit(call(python, "-m", "pytest", *(sys.argv[1:] or IN_PARALLEL), cwd=ROOT))
