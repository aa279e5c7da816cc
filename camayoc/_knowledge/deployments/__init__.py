"""Deployments: CDEvents, as tools emit them and as the store records them."""
