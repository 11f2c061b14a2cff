"""AdaBoost and its trees, a module per phase."""
