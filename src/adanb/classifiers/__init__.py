"""The estimators. They know nothing of files or DVC."""
