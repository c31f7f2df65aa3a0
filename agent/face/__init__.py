"""The RGB camera's side: tracking, skin regions and the cues that need only them."""
