"""The pump that runs stages side by side, its channels, and the timing of each stage."""
