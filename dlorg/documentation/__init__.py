"""Read what a lake says about itself, and find the tables that each passage means."""
