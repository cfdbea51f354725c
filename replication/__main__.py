"""`python -m replication` is the minimax-series command."""

from .cli import main

if __name__ == "__main__":
    raise SystemExit(main())
