"""The pages and forms. Each reads the journal, or calls the function that its command calls."""
