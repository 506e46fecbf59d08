"""What commands and pages ask for."""
