"""Hashes of what SQL computes, by which an edit is told from a rewording. In doubt, two texts get different ones."""
