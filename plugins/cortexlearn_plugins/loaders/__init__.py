"""The built-in loaders."""

from cortexlearn import Loader, hookimpl

# A format of FreeSurfer's is also delimited text, so `csv` is asked last.
_LOADERS = [
    ("freesurfer", "subjects", "folder", 0, "A SUBJECTS_DIR of FreeSurfer, FastSurfer or fMRIPrep"),
    ("stats2table", "stats_table", "table", -10, "Output of aparcstats2table or asegstats2table"),
    ("parquet", "wide", "parquet", -1, "A feature table, or any Parquet file of one row a subject"),
    ("xlsx", "wide", "workbook", -20, "A workbook of one row a subject"),
    ("csv", "wide", "text", -30, "Delimited text of one row a subject, such as ENIGMA's sheets"),
]


@hookimpl
def cortex_loaders() -> list[Loader]:
    return [
        Loader(
            name,
            f"{__name__}.{module}:load_{what}",
            recognises=f"{__name__}.{module}:is_{what}",
            priority=priority,
            summary=summary,
            thread_safe=True,
        )
        for name, module, what, priority, summary in _LOADERS
    ]
