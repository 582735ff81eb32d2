import os

from cortexlearn.execution.threads import ONE_THREAD

os.environ.update(ONE_THREAD)  # before numpy loads
os.environ["PYTHONWARNINGS"] = "error::FutureWarning"  # for the commands that tests start

from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_configure(config):
    """A deprecated call of ours is an error. scikit-learn's FutureWarning names no caller."""
    for rule in (
        "error::FutureWarning",
        "error::DeprecationWarning:cortexlearn",
        "error::PendingDeprecationWarning:cortexlearn",
        "error::numpy.exceptions.VisibleDeprecationWarning:cortexlearn",
        "ignore::UserWarning:(report_)?studies$",  # findings about the tests' small cohorts
    ):
        config.addinivalue_line("filterwarnings", rule)


@pytest.fixture(scope="session")
def shared():
    """The folder of public cohorts, studies and references beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the public cohorts are not in ../shared/data")
    return SHARED
