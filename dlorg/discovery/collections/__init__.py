"""Find the series of tables in a lake. `templates` reads paths, `judging` decides, and `naming` names the result."""
