"""One module for each family of files. A library parses each; all give the same `Table`s."""
