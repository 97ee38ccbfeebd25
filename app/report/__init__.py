"""One HTML file about a version, for a governance committee."""
