"""The release number, kept apart so that packaging can read it without importing the tool."""

VERSION = "0.3.0"
