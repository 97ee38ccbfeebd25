"""The prediction pool, the job runner, and what each runs."""
