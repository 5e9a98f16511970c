"""What each command does with its arguments. Only these put the other packages together."""
