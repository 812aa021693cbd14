"""Running the papers' algorithms, and holding what they do against the exact results."""
