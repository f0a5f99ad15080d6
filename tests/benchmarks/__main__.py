"""python -m tests.benchmarks [NAME...] runs the named benchmarks, or all, and prints a JSON line for each."""

import importlib
import json
import subprocess
import sys
from pathlib import Path

NAMES = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py") if "\ndef run(" in path.read_text())

if __name__ == "__main__":
    names = sys.argv[1:] or NAMES
    if unknown := set(names) - set(NAMES):
        sys.exit(f"no benchmark {', '.join(unknown)}; choose from {', '.join(NAMES)}")
    if len(names) == 1:
        print(json.dumps({names[0]: importlib.import_module(f"{__package__}.{names[0]}").run()}), flush=True)
    else:  # a process each, so that none inherits another's memory or warm imports
        sys.exit(max(subprocess.call([sys.executable, "-m", __package__, name]) for name in names))
