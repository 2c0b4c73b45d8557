"""Other graphs as specialists, one module for each app. Only those of apps in use are imported."""
