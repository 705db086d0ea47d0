"""Plants with several operating modes."""
