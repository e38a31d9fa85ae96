"""From maps to objects with identities, and the frame that carries both."""
