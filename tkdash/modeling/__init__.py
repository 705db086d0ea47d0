"""Models of named tags: the analytics, for DataFrames and model files."""
