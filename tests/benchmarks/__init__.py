"""A regular package, so that the stray `benchmarks` of pyarrow 17 cannot hide it."""
