"""The local record of checks: scores and limits, never an image or a bodily measure."""
