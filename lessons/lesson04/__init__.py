"""What goes with notebooks/04_regression_and_bootstrap.ipynb."""
