"""Training tools and bindings for hayago."""
