"""Find the figures of a PDF. `analysis.analyse` has the steps in order."""
