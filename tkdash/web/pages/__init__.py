"""One package a page. Each has `layout(site, query)` and `register(app, site)`."""
