"""The one pipeline under the jobs and the estimators: train, evaluate and revise."""
