"""Records in the database, and patient rows and models in files."""
