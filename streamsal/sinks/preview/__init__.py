"""The preview, in a window or on a web page."""
