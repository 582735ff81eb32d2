"""`cortex maps`: a study's group maps, without its prediction."""

from __future__ import annotations

from cortexlearn._utils.errors import InputError
from cortexlearn.cli.options import Cluster, Jobs, NoReport, Out, Overwrite, Plugins, StudyFile
from cortexlearn.cli.study_commands import run_and_print


def maps(
    study: StudyFile,
    out: Out,
    jobs: Jobs = None,
    no_report: NoReport = False,
    plugin: Plugins = None,
    cluster: Cluster = None,
    overwrite: Overwrite = False,
) -> None:
    """Make the group maps that a study lists under [maps], and predict nothing."""
    from cortexlearn.study.settings import read_study

    if not read_study(study).get("maps"):
        mend = 'Add one, such as [maps.patients] with contrast = "NAME".'
        raise InputError("the study has no [maps.NAME] section", mend, study)
    options = {"jobs": jobs, "report": not no_report, "cluster": cluster, "overwrite": overwrite}
    run_and_print(study, out, plugin or [], only=("maps", "description"), **options)
