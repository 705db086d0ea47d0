"""`python -m tkdash` is the `tkdash` command."""

from tkdash.cli import main

raise SystemExit(main())
