"""HTTP and nothing else: routes, schemas, errors and keys."""
