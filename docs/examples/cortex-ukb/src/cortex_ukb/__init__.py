"""UK Biobank's FreeSurfer fields, as a loader for cortex."""

from cortexlearn import Loader, hookimpl


@hookimpl
def cortex_loaders():
    return [
        Loader(
            "ukb",
            "cortex_ukb.fields:load",
            recognises="cortex_ukb.fields:recognises",
            sample="cortex_ukb.fields:write_sample",
            summary="UK Biobank's numbered fields, at the first imaging visit",
        )
    ]
