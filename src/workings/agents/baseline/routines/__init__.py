"""Statistical routines. They are copied beside each analysis and import nothing from Workings."""
