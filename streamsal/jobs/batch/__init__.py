"""Many files: finding the work, remembering what is done, and spreading it over processes."""
