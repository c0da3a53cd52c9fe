"""What the terminal and the page share: how a game ended, and a pupil to teach."""
