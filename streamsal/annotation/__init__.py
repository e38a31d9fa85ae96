"""Identities for objects over time, and the files that labelling tools import."""
