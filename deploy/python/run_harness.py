"""Runs main(arguments) of a module of perfbot_harness: run_harness.py MODULE [ARGUMENT...]."""

import importlib
import sys

if __name__ == "__main__":
    module = importlib.import_module(f"perfbot_harness.{sys.argv[1]}")
    del sys.path[0]  # This directory; each adapter adds what its harness would.
    sys.exit(module.main(sys.argv[2:]))
