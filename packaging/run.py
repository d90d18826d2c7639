"""Open the app from this checkout, with an example loaded: `python3 packaging/run.py [FILE]`."""

import sys

from environment import call, working_environment

if __name__ == "__main__":
    sys.exit(call(working_environment(), "-m", "bann_desktop", *(sys.argv[1:] or ["--example"])))
