"""Short ways to write files and read them back, for the tests of data and loaders."""

from pathlib import Path

from cortexlearn.dataset.cohort.assembly import load_dataset
from cortexlearn.dataset.cohort.settings import CohortSettings
from cortexlearn.dataset.sources.reader import read_sources
from cortexlearn.plugin.catalogue import load_catalogue


def load(*sources, **options):
    return read_sources(list(sources), catalogue=load_catalogue(), **options)


def assemble(sources, needs_label=True, columns=None, groups=None, **settings):
    data = {"sources": sources, **settings}
    cohort = CohortSettings(data=data, columns=columns or {}, groups=groups or {})
    return load_dataset(
        cohort,
        base=Path(),
        catalogue=load_catalogue(),
        needs_label=needs_label,
    )


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def finding(findings, check):
    """All that the findings of one check say."""
    return "\n".join(str(found) for found in findings if found.check == check)
