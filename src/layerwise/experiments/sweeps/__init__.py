"""One setting of a method, varied."""
