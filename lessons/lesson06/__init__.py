"""What goes with notebooks/06_comparing_conditions.ipynb."""
