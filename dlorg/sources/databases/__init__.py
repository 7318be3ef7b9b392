"""PostgreSQL and MySQL as sources. Their libraries are imported only when one is connected to."""
