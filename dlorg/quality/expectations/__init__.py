"""Suites of true Great Expectations types, judged without that library wherever the verdict is sure to be its own."""
