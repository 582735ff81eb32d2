"""The built-in loaders."""

from cortexlearn import Loader, hookimpl


@hookimpl
def cortex_loaders() -> list[Loader]:
    # The more general the format, the lower its priority, and none is above a lab's default of 0.
    return [
        Loader(
            "freesurfer",
            f"{__name__}.subjects:load_folder",
            recognises=f"{__name__}.subjects:is_folder",
            summary="A SUBJECTS_DIR of FreeSurfer, FastSurfer or fMRIPrep",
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
            f"{__name__}.stats_table:load_table",
            recognises=f"{__name__}.stats_table:is_table",
            summary="The output of aparcstats2table or asegstats2table",
            priority=-10,
        ),
        Loader(
            "xlsx",
            f"{__name__}.wide:load_sheet",
            recognises="cortexlearn:is_workbook",
            summary="A workbook of one row a subject",
            priority=-20,
        ),
        Loader(
            "csv",
            f"{__name__}.wide:load_sheet",
            recognises=f"{__name__}.wide:is_text",
            summary="Delimited text of one row a subject, such as ENIGMA's sheets",
            priority=-30,
        ),
    ]
