"""What differs between two versions of a table: its columns, and its rows."""
