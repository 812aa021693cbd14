"""Lists of parts that a command and a report both show."""
