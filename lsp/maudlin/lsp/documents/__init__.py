"""Open files, their commands, and the cached answers to those."""
