"""From what users hold (files, mappings, arrays, environments) to a model."""
