"""Read-only analyses: roles, endpoints, costs, summaries, checks and differences."""
