"""Learn the scorer's weights, and measure them on banks that they were not learned from."""
