"""Whole jobs: a source, the pump and some outputs, from the checks to the finished files."""
