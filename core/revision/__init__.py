"""Another threshold, or risks recalibrated on a local table, for a model of either learner."""
