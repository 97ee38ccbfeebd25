"""One reader for each kind of file. Each opens an upload as a `Source`."""
