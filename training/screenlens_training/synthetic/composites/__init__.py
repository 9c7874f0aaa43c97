"""Labelled screens in device frames, store banners and design boards, drawn without a browser."""
