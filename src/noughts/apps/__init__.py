"""What people use: the command line, the page, the terminal and `init`."""
