"""The command line. It knows no command: each is made from the declaration in `verify/commands/`."""
