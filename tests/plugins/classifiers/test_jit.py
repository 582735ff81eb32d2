"""A cache of compiled code that fails must cost time, and nothing else."""

import os
import subprocess
import sys

import pytest

KERNEL = """
from cortexlearn_plugins.kernels.jit import kernel

@kernel
def double(x):
    return 2 * x
"""
FULL_DISK = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
"""


def run(folder, before=""):
    script = f"from doubling import double\n{before}\nassert double(2) == double(2) == 4"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    subprocess.run([sys.executable, "-c", script], cwd=folder, env=environment, check=True)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on the size of files")
def test_a_kernel_runs_on_a_full_disk_and_with_a_damaged_cache(tmp_path):
    (tmp_path / "doubling.py").write_text(KERNEL)
    run(tmp_path, FULL_DISK)
    assert not list(tmp_path.rglob("*.nbi"))
    run(tmp_path)
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(index.read_bytes()[:20])
    run(tmp_path)
