"""One game loop for people (`session`), its saved files and its coach, and the terminal in front of it."""
