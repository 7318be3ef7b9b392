"""The Prefect server that records runs when the user has configured none."""
