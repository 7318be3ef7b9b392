"""Which problems stand, who has been told of them, and in what words. Prefect's tasks do the sending."""
