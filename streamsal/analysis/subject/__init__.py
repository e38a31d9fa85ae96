"""The subject stage: from a method's map of each frame to a whole, steady subject."""
