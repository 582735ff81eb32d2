"""Reading files as grids of cells, and writing files atomically."""
