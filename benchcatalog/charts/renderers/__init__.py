"""The renderers of a `Chart`: inline SVG, a picture, plotly and CSV."""
