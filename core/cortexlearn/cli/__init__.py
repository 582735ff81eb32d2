"""The `cortex` command."""

from __future__ import annotations

import atexit
import gc
import io
import os
import signal
import sys
import warnings

from cortexlearn._utils.errors import ComponentError, InputError, RunError
from cortexlearn.execution.threads import ONE_THREAD


def main() -> None:
    """Exit with 0 on success, 2 on a fault in the input, and 1 on anything else."""
    os.environ.update({**ONE_THREAD, **os.environ})
    if isinstance(sys.stdout, io.TextIOWrapper):  # as standard error does, in any code page
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a job's time is up: stop cleanly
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
