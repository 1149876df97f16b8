"""Documents in the forms that people have them, as a stream of sections."""
