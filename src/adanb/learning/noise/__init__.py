"""Finding mislabelled rows, and mislabelling rows on purpose."""
