"""Where the self-contained app starts. Its worker and its probes are the same program, started with other arguments."""

import multiprocessing
import os
import runpy
import sys

from scenewright.core.machine import RUN_MODULE

# Other programs, such as a browser or Difix's Python, must not load the app's libraries. Its own children set up anew.
os.environ.pop("LD_LIBRARY_PATH", None)
if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
    os.environ["LD_LIBRARY_PATH"] = original
os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"

multiprocessing.freeze_support()
if tuple(sys.argv[1:3]) == RUN_MODULE[1:]:
    del sys.argv[:3]
    runpy.run_module(sys.argv[0], run_name="__main__")
else:
    from scenewright.app.cli import main

    main()
