"""Cells, columns, features and folds: from a data frame to arrays."""
