"""What goes with notebooks/00_start_here.ipynb."""
