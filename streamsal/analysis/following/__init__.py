"""Following the things that the user has pointed at."""
