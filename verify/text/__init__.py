"""Results as words and short numbers. Nothing here decides anything."""
