"""Everything that needs a network."""
