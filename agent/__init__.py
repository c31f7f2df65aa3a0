"""The daemon and its command line: frames in, signed liveness decisions out."""
