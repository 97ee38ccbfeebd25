"""Answers, cards, charts and the report, as words and SVG."""
