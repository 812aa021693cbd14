"""The mathematics: a model in, exact facts and their witnesses out. No files, no printing."""
