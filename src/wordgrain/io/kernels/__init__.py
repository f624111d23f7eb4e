"""The compiled half of reading: UTF-8, Python's strings, lines and JSON."""
