"""The `cortex` command."""

from __future__ import annotations

import atexit
import gc
import os
import sys
import warnings

from cortexlearn._utils.errors import ComponentError, InputError, RunError


def main() -> None:
    """Exit with 0 on success, 2 on a fault in the input, and 1 on anything else."""
    for library in ("OMP", "OPENBLAS", "MKL"):  # cortex runs one worker a core instead
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    # Collecting garbage among freshly imported modules would take a tenth of a short study's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    from cortexlearn.cli.app import app

    try:
        app(prog_name="cortex")
    except (InputError, ComponentError, RunError) as error:
        print(f"Error: {error}", file=sys.stderr)
        if os.environ.get("CORTEX_TRACEBACK"):
            raise
        sys.exit(2 if isinstance(error, InputError) else 1)
