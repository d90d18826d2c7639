import sys

from bann_desktop.cli import main

sys.exit(main())
