"""Results for people to read. The command line shares this, so it imports no numerical library."""
