"""What the commands print of group maps."""

from __future__ import annotations

import pandas as pd

from cortexlearn.analyses.maps.stored import map_summaries
from cortexlearn.cli.tables import print_table
from cortexlearn.record.record import Record

_MOST_ROWS = 5


def print_maps(record: Record) -> None:
    """A sentence for each map, and its first clusters or regions."""
    for summary in map_summaries(record):
        print(f"\nMap {summary.map}, {summary.title}. {summary.outcome()}")
        if len(found := summary.found(record).head(_MOST_ROWS)):
            print_table(_cells(row, summary.statistic) for row in found.to_dict("records"))


def _cells(row: dict[str, float], statistic: str) -> dict[str, str]:
    if "feature" in row:
        cells = {"Feature": f"{row['feature']}", statistic: f"{row['t']:.2f}"}
    else:
        where = filter(pd.notna, [row["hemisphere"], row["region"]])
        cells = {
            "Peak": f"{' '.join(map(str, where))}, vertex {row['peak_vertex']}",
            statistic: f"{row['peak_t']:.2f}",
            "Area (mm2)": f"{row['area']:,.0f}",
        }
    return cells | ({"Corrected p": f"{row['p_corrected']:.2g}"} if row["p_corrected"] > 0 else {})
