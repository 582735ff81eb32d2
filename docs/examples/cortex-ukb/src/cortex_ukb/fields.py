"""Columns are named by field and visit: `26521-2.0`, `f.26521.2.0` or `p26521_i2`."""

import re
from dataclasses import replace

from cortexlearn import InputError, Records, read_sheet, read_text, tabulate

_IMAGING_VISIT = "2"
_COLUMN = re.compile(r"\b(?:f\.|p)?(\d{5})(?:-|\.|_i)(\d)(?:\.0)?\b")

# In the order of their fields. UK Biobank has no temporal pole.
_REGIONS = """
    bankssts caudalanteriorcingulate caudalmiddlefrontal cuneus entorhinal fusiform
    inferiorparietal inferiortemporal isthmuscingulate lateraloccipital lateralorbitofrontal
    lingual medialorbitofrontal middletemporal parahippocampal paracentral parsopercularis
    parsorbitalis parstriangularis pericalcarine postcentral posteriorcingulate precentral
    precuneus rostralanteriorcingulate rostralmiddlefrontal superiorfrontal superiorparietal
    superiortemporal supramarginal frontalpole transversetemporal insula
"""
_STRUCTURES = "Thalamus Caudate Putamen Pallidum Hippocampus Amygdala"
_RUNS = [  # the first field of a run, and what the run holds
    (26521, "{}", "eTIV"),
    (26558, "Left-{}", _STRUCTURES),
    (26589, "Right-{}", _STRUCTURES),
    (26722, "lh_{}_area", _REGIONS),
    (26756, "lh_{}_thickness", _REGIONS),
    (26823, "rh_{}_area", _REGIONS),
    (26857, "rh_{}_thickness", _REGIONS),
]
FIELDS = {
    str(field): pattern.format(part)
    for first, pattern, parts in _RUNS
    for field, part in enumerate(parts.split(), first)
}


def recognises(path):
    """Whether the first line names `eid` and one of the fields."""
    header = read_text(path, 2**20).partition("\n")[0] if path.is_file() else ""
    return "eid" in header and any(field in FIELDS for field, _ in _COLUMN.findall(header))


def _name(column):
    """FreeSurfer's name for a column, or "" to pass it over."""
    if column in ("eid", "f.eid"):
        return "subject"
    match = _COLUMN.fullmatch(column)
    return FIELDS.get(match[1], "") if match and match[2] == _IMAGING_VISIT else ""


def load(path):
    """Thickness, area, subcortical volumes and eTIV. Other fields and visits are passed over."""
    records = Records.from_sheet(read_sheet(path), header=0)
    names = [_name(column) for column in records.names]
    if set(names).isdisjoint(FIELDS.values()):
        raise InputError("no field is of the first imaging visit", "Export instance 2.")
    return tabulate(replace(records, names=names))


def write_sample(folder):
    """Two simulated participants."""
    path = folder / "ukb.csv"
    path.write_text(
        "eid,31-0.0,26521-2.0,26562-2.0,26562-3.0,26889-2.0\n"
        "1000001,0,1450000,4100,4050,3.01\n"
        "1000002,1,1610000,3950,,2.87\n"
    )
    return path
