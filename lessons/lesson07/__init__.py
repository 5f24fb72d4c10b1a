"""What goes with notebooks/07_your_own_data.ipynb."""
