"""Plants to try tkdash on."""
