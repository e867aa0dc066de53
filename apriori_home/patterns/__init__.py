"""What a search finds, and the formats it is written in."""
