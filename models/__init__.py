"""The face networks, the fetch of their weights, and our own trained parameters."""
