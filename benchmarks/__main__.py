import os
import platform
import sys
from importlib import import_module

PARTS = ["study", "power_sums", "scale", "density", "bands", "regression", "commands", "explore"]

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"No benchmark is called {unknown.pop()!r}. Choose from: {', '.join(PARTS)}.")
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for part in sys.argv[1:] or PARTS:
    import_module(f"benchmarks.{part}").main()
