"""One reader for each mesh format. They answer in the file's own axes and units."""
