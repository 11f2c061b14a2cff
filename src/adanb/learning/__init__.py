"""All that fits and measures the pipeline's models, so that a stage names it as one dep."""
