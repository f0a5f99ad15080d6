"""Who decided what and when, and the exchange of decisions with other people."""
