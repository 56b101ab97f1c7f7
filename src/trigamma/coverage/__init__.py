"""Principal-mode neuron coverage, and test images generated to raise it."""
