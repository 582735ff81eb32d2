"""Conformance checks for components, and a simulated cohort for a plugin's own tests."""

from cortexlearn.simulate import simulated_frames
from cortexlearn.testing.running import Outcome, assert_conforms, run_checks

__all__ = ["Outcome", "assert_conforms", "run_checks", "simulated_frames"]
