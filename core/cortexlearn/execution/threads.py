"""The variables that keep numerical libraries to one thread, as cortex runs one worker a core.

Libraries read them when they load. For Apple's Accelerate (vecLib) there is no later chance, as
threadpoolctl cannot control it.
"""

ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "BLIS_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
    ),
    "1",
)
