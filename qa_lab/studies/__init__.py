"""The tasks of `lsvm study`."""
