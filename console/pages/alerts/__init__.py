"""The queue, and one alert's whole trail."""
