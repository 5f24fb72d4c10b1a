"""What goes with notebooks/01_likelihood_by_simulation.ipynb."""
