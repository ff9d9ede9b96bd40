"""CoTracker3 as a propagator."""
