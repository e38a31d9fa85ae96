"""Objects from maps, their identities over time, and the files that labelling tools import."""
