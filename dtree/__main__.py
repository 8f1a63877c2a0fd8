"""`python -m dtree` is the `dtree` command."""

from dtree.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
