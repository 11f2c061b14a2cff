"""The types of columns, for the reader of files and the estimators alike."""
