"""What goes with notebooks/03_model_selection.ipynb."""
