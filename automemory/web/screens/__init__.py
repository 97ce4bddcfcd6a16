"""One module to a screen. Each has a folder of its name in `templates/`, and a file in `words/`."""
