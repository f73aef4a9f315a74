"""Read a figure: its panels, axes, legends, series and diagrams."""
