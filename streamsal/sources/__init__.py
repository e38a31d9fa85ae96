"""Files, folders, cameras and streams, as upright frames with exact timestamps."""
