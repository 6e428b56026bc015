"""Telling from their words alone whether two claims agree or conflict."""
