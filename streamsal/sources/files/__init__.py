"""Sources with an end: videos, pictures and folders of frames."""
