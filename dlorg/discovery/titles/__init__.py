"""What is worked out about a table where nobody has said it: its title, and the period and places that it covers."""
