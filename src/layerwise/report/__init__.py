"""From per-example records to intervals, verdicts, figures and the page."""
