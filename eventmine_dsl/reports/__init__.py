"""What people look at and take away: the HTML view, the graph picture, and networks."""
