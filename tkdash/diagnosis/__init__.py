"""From scores to events, and from an event to its cause."""
