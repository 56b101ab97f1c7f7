"""Users' images and labels, as 8-bit arrays at the model's input size."""
