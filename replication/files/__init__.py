"""Reading users' tables, and saved fits."""
