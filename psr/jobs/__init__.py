"""One module per job: it reads the store, calls a method and returns the result."""
