"""Where frames end: views, writers and the window."""
