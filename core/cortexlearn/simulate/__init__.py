"""A simulated cohort with planted effects, in memory or as FreeSurfer's stats files."""

from cortexlearn.simulate.frames import simulated_frames
from cortexlearn.simulate.stats_files import write_cohort

__all__ = ["simulated_frames", "write_cohort"]
