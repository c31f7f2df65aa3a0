"""The simulated door: pixels for both cameras, rendered in answer to the lights."""
