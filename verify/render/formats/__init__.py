"""Parts laid out as terminal text, Markdown, HTML or LaTeX. A format decides nothing, and escapes every string."""
