"""Seeded splits and samples."""
