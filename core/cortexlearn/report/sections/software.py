"""What is needed to run the study again: versions, settings and the data's hashes."""

from __future__ import annotations

from collections.abc import Iterator

from cortexlearn._utils.numbers import series
from cortexlearn._utils.phrases import counted
from cortexlearn.report.blocks import Block, Chapter, Item, Paragraph, Part, Table
from cortexlearn.report.sections.components import SECTIONS, sections, spelt
from cortexlearn.results import Results

MOST_HASHES = 12


def contents(results: Results) -> Iterator[Item]:
    """A paragraph of the methods, and two folded tables."""
    run = results.record.run
    versions = {part.distribution: part.version for part in run.components} | run.versions
    used = series(f"{name} {version}".strip() for name, version in versions.items())
    yield Paragraph("Software", [f"The analysis used {used}, with the seed {run.study.seed}."])
    yield Part(Chapter.METHODS, "Settings and data", _tables(results))


def _tables(results: Results) -> Iterator[Block]:
    rows = [
        {
            "Name": name,
            "Component": f"{kind} {part.name}\n{part.distribution} {part.version}",
            "Settings": "; ".join(
                f"{k} = {spelt(results, v)}" for k, v in options.items() if v != []
            ),
        }
        for kind in SECTIONS
        for name, part, options in sections(results, kind)
    ]
    caption = f"Every setting of the {counted(len(rows), 'method')} that ran, defaults included."
    yield Table("components", "Components", caption, rows, 3, folded=True)
    hashes = results.record.run.hashes
    sources = sorted(hashes.sources.values())
    named = {"Data as used": hashes.data}
    if len(sources) <= MOST_HASHES:
        named |= {f"Source {number}": digest for number, digest in enumerate(sources, 1)}
    caption = (
        f"The data came from {counted(len(sources), 'source')}. Their names may hold ids, so they"
        " are only in run.json."
    )
    rows = [{"Of": name, "SHA-256": digest} for name, digest in named.items()]
    yield Table("hashes", "Data hashes", caption, rows, 2, folded=True)
