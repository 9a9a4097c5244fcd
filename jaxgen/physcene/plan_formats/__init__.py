"""Plans as people have them: DXF, GeoJSON, ROS maps and mask images. See docs/plans.md."""
