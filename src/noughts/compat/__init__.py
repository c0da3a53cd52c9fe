"""What earlier releases stored or named, brought up to date."""
