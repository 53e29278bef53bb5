"""Results rendered for the terminal, the browser and papers."""
