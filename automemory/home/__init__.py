"""Where the files are, and who may use them."""
