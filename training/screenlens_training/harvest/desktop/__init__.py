"""Harvests GTK 3 and Qt applications under Xvfb, with labels from AT-SPI."""
