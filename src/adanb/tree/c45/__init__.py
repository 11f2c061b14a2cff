"""C4.5, a module per phase."""
