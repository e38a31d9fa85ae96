"""Rendered video with its sound: to a file, or to a server."""
