"""Widgets, figures and browser components. The only package that imports Streamlit."""
