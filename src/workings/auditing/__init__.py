"""The audit: checks of a study that need no model."""
