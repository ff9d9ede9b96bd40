"""Build and score tape-measured RGB-D benchmarks."""
