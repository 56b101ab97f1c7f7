"""Users' networks, behind one wrapper that takes pixels and gives scores."""
