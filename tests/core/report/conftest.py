import pytest

import report_studies


@pytest.fixture(scope="session")
def full(tmp_path_factory):
    """The results, with their report, of a study that asks for everything."""
    return report_studies.full(tmp_path_factory.mktemp("private-folder"))


@pytest.fixture(scope="session")
def clinical(tmp_path_factory):
    """The same for a continuous target, a stack and sides."""
    return report_studies.clinical(tmp_path_factory.mktemp("clinical"))
