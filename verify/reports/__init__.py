"""Reports: a result becomes one format-neutral document, which `formats` turns into Markdown, HTML or LaTeX."""
