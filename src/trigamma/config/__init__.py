"""What a user may write in a config file."""
