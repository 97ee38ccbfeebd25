"""From a dataset's cells to a cohort, or to patients."""
