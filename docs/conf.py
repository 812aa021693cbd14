"""Sphinx's settings. Its source is the top of the repository, so that links between pages hold in both places."""

project = "tdverify"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**.md", "reports/*.md"]
default_role = "literal"
myst_heading_anchors = 3
autodoc_typehints = "none"
# Pygments has no lexer for CSV, and the reports are linked from their own index.
suppress_warnings = ["misc.highlighting_failure", "toc.not_included"]
myst_fence_as_directive = ["math"]
html_show_copyright = False
