"""What goes with notebooks/02_maximum_likelihood.ipynb."""
