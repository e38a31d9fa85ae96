"""What a user may choose: one table for the command line and for Python, and reading it into settings."""
