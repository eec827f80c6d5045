"""The plain data of a run, and how it is read and written."""
