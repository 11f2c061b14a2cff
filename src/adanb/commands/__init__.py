"""What each `adanb` command does."""
