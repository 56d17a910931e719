"""`chainlit run app.py` serves the same app as `glassdesk serve`."""

from glassdesk.faces.app import serve_under_chainlit

serve_under_chainlit()
