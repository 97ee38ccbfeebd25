"""One test for each kind of accident. docs/findings.md gives each null hypothesis."""
