"""CDEvents, as tools emit them and as they are read back."""
