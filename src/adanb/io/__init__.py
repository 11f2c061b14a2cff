"""Downloads, the reader and writer of tables, and model files."""
