"""`--serve`: the preview as a web page."""
