"""The eye camera's side: pupils, glints and the cues built on them."""
