"""Questions about parameters: closed forms, exact regions, and their pictures."""
