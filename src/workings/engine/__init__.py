"""The one loop, with its budgets, contracts and gates."""
