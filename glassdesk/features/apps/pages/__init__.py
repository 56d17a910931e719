"""These pages hold an app's frame, and let an admin allow its outside domains."""
