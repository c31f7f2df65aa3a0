"""Cameras, lights and the clock: on a Pi, from a file or simulated."""
