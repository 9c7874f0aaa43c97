"""The names and descriptions of the metrics and rating scales, in display order."""

SCALES = ("complexity", "aesthetics", "orderliness")

METRIC_GROUPS = {
    "Elements": {
        "elements": "elements found",
        "element_kinds": "kinds of element",
        "visual_complexity": "bits to list each element's kind, column and row",
        "white_space": "share that no element covers",
        "grid_quality": "lines that elements' edges lie on; fewer is tidier",
    },
    "Edges": {
        "edge_density": "share of pixels on an edge",
        "edge_congestion": "share of contours hemmed in by others",
        "figure_ground_contrast": "how faint the edges are",
        "pixel_symmetry": "mirrored edges, for their density",
    },
    "Quadtree": {
        "quadtree_leaves": "blocks of plain colour",
        "quadtree_balance": "how even their weight is about the centre",
        "quadtree_symmetry": "how alike the four quarters are",
        "quadtree_equilibrium": "how central their weight is, for their number",
    },
    "Compressed size": {
        "png_bytes": "size as a PNG",
        "jpeg_100_bytes": "size as a JPEG of quality 100",
        "jpeg_bytes": "size as a JPEG of quality 70",
    },
    "Number of colours": {
        "distinct_rgb": "colours",
        "distinct_hsv": "colours in 8-bit HSV",
        "distinct_hues": "hues",
        "distinct_saturations": "saturations",
        "distinct_values": "brightnesses",
        "static_clusters": "cubes of colour in use",
        "dynamic_clusters": "clusters of near colours",
        "colors_per_cluster": "colours in each cluster",
    },
    "Lightness": {
        "lab_l_mean": "mean lightness",
        "lab_l_std": "spread of lightness",
        "value_mean": "mean brightness",
        "value_std": "spread of brightness",
        "luminance_std": "spread of luma",
    },
    "Colour": {
        "colorfulness": "how colourful it looks",
        "hue_mean": "mean hue, in degrees",
        "saturation_mean": "mean saturation",
        "saturation_std": "spread of saturation",
        "lab_a_mean": "mean of CIELAB's green to red",
        "lab_a_std": "spread of CIELAB's green to red",
        "lab_b_mean": "mean of CIELAB's blue to yellow",
        "lab_b_std": "spread of CIELAB's blue to yellow",
        "red_green_mean": "mean of red less green",
        "red_green_std": "spread of red less green",
        "yellow_blue_mean": "mean of yellow less blue",
        "yellow_blue_std": "spread of yellow less blue",
        "opponent_mean": "distance of the mean colour from grey",
        "opponent_std": "spread of colour about its mean",
    },
    "Clutter and liking": {
        "feature_congestion": "local variety of colour, contrast and orientation",
        "subband_entropy": "information in wavelet bands",
        "wave": "how well the colours are liked",
    },
}

METRIC_DESCRIPTIONS = {
    name: description for group in METRIC_GROUPS.values() for name, description in group.items()
}
EXTRA_METRICS = tuple(METRIC_GROUPS["Clutter and liking"])
"""The metrics that are computed only with `all_metrics`."""
DEFAULT_METRICS = tuple(name for name in METRIC_DESCRIPTIONS if name not in EXTRA_METRICS)
