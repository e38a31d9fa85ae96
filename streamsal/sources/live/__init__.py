"""Sources that set their own pace: cameras and streams."""
