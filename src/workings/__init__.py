"""A research harness whose reports show their workings."""
