"""Opening and decoding with FFmpeg, for files and live sources alike."""
