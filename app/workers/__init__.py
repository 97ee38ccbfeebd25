"""Processes, pools and Dask. They know nothing of patients."""
