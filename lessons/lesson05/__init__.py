"""What goes with notebooks/05_nonlinear_least_squares.ipynb."""
