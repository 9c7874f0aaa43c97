"""CSS generation for the HTML target."""
