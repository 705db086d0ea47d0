"""Start the dashboard. The same as `tkdash serve`."""

import sys

from tkdash.cli import main

if __name__ == "__main__":
    sys.exit(main(["serve", *sys.argv[1:]]))
