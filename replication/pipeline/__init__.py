"""Parameters, notebook runs, run folders and users' files."""
