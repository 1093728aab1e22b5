"""One module for each service: its requests, and its replies as papers.

Each function takes the web, what is wanted and a deadline. It returns a list of papers, which is
empty when the service answered that it has none, or raises `OutageError`.
"""
