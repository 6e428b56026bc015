"""What a product declares about itself: its parts, its workflows, its skill and its persona."""
