"""Tasks: the file, and a task joined with a behaviour into something that runs."""
