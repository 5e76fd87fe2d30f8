"""Results as terminal text, CSV, charts and HTML pages."""
