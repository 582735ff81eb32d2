"""The built-in loaders."""

from cortexlearn import Loader, hookimpl


@hookimpl
def cortex_loaders() -> list[Loader]:
    # The more general the format, the lower its priority, and none is above a lab's default of 0.
    return [
        Loader(
            "freesurfer",
            f"{__name__}.subjects:load_subjects",
            recognises=f"{__name__}.subjects:recognises",
            summary="A SUBJECTS_DIR of FreeSurfer, FastSurfer or fMRIPrep, or its subjects' files",
        ),
        Loader(
            "parquet",
            "cortexlearn:read_parquet",
            recognises="cortexlearn:is_parquet",
            summary="A feature table, or any Parquet file of one row a subject",
            priority=-10,
        ),
        Loader(
            "stats2table",
            f"{__name__}.tables:load_tables",
            recognises=f"{__name__}.stats_table:is_table",
            summary="The output of aparcstats2table or asegstats2table",
            priority=-10,
        ),
        Loader(
            "xlsx",
            f"{__name__}.tables:load_tables",
            recognises="cortexlearn:is_workbook",
            summary="A workbook, or a Stata or SPSS file",
            priority=-20,
        ),
        Loader(
            "csv",
            f"{__name__}.tables:load_tables",
            recognises=f"{__name__}.tables:is_text",
            summary="Delimited text, wide or long, such as ENIGMA's sheets",
            priority=-30,
        ),
    ]
