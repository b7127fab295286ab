"""Safety filters under suffix attacks."""
