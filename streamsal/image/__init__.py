"""The one form that pixels take, its conversions, black bars, and drawing."""
