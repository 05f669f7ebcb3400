"""Pages about a run or a behaviour. Each is one HTML file that opens offline."""

from gambeta.report.pages import run_page, watch_page

__all__ = ["run_page", "watch_page"]
