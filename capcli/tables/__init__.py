"""Read the CSV and JSON tables that users bring."""
