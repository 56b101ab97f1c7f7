"""Find each section's tables in an output folder, and score them."""
