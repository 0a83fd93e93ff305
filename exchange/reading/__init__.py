"""What `assess` and `import` share in reading a file: whose a column is, and earlier answers."""
