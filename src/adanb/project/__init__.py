"""A DVC project: its params, its paths, and the logic of the stages that train."""
