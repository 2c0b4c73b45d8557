"""Weather warnings (CAP) and forecasts (Open-Meteo), and the lines that they touch."""
