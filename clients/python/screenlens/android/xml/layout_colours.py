"""Resolves the text and background colours of a layout's views."""

from collections.abc import Mapping
from dataclasses import dataclass

from screenlens.android import widgets
from screenlens.android.drawables import DrawableResolver, RgbaColour, composite_colours
from screenlens.android.resources import ResourceTable
from screenlens.android.sources import ProjectFile
from screenlens.android.views import TextAppearance, is_large_text

_FILL_ATTRIBUTES = ("app:cardBackgroundColor", "app:chipBackgroundColor")
_TINT_ATTRIBUTES = ("app:backgroundTint", "android:backgroundTint")
_RIPPLE_BACKGROUND = "selectableItemBackground"


@dataclass(frozen=True)
class ViewBackground:
    """The opaque colour behind a view's content. None means unknown.

    Attributes:
        day_colour: The colour in day mode.
        night_colour: The colour in night mode.
        has_theme_override: Whether the view or an ancestor sets a theme, so that theme attributes
            cannot be resolved.
        is_translucent: Whether the view or an ancestor sets `android:alpha` to other than 1.
    """

    day_colour: RgbaColour | None = None
    night_colour: RgbaColour | None = None
    has_theme_override: bool = False
    is_translucent: bool = False

    def with_unknown_colours(self) -> "ViewBackground":
        """Return a copy whose colours are None."""
        return ViewBackground(None, None, self.has_theme_override, self.is_translucent)


@dataclass(frozen=True)
class LayoutColourResolver:
    """Resolves colours for the views of the layout file `source`."""

    resources: ResourceTable
    drawables: DrawableResolver
    source: ProjectFile

    def compute_background(
        self,
        class_name: str,
        role: str,
        attributes: Mapping[str, str],
        parent_background: ViewBackground,
    ) -> ViewBackground:
        """Composite a view's background over its parent's.

        Args:
            class_name: The view's class.
            role: Its role, from `widgets.get_role`.
            attributes: Its attributes, including those of its style.
            parent_background: The background behind the view.
        """
        has_theme_override = (
            parent_background.has_theme_override
            or "android:theme" in attributes
            or "app:theme" in attributes
        )
        is_translucent = parent_background.is_translucent or attributes.get(
            "android:alpha", "1"
        ) not in (
            "1",
            "1.0",
        )
        background = attributes.get("android:background", "")
        fill = next((attributes[name] for name in _FILL_ATTRIBUTES if name in attributes), "")
        tint = next(
            (
                attributes[name]
                for name in _TINT_ATTRIBUTES
                if attributes.get(name, "@null") != "@null"
            ),
            "",
        )
        # These widgets get a background from the theme unless they set one.
        has_theme_background = role in (widgets.BUTTON, widgets.TOOLBAR) or class_name.endswith(
            ("CardView", "AppBarLayout", "TextInputLayout")
        )
        if tint and not background and role == widgets.BUTTON and "style" not in attributes:
            fill = tint
        elif tint or (has_theme_background and not fill and not background):
            return ViewBackground(None, None, has_theme_override, is_translucent)
        elif not fill and (background in ("", "@null") or _RIPPLE_BACKGROUND in background):
            return ViewBackground(
                parent_background.day_colour,
                parent_background.night_colour,
                has_theme_override,
                is_translucent,
            )
        day, night = (
            self._resolve_colour(fill or background, has_theme_override, is_night)
            for is_night in (False, True)
        )
        return ViewBackground(
            composite_colours(day, parent_background.day_colour),
            composite_colours(night, parent_background.night_colour),
            has_theme_override,
            is_translucent,
        )

    def build_text_appearances(
        self, attributes: Mapping[str, str], background: ViewBackground
    ) -> tuple[TextAppearance, ...]:
        """Return a view's text appearance in each of day and night mode that applies.

        A disabled control has none, because WCAG exempts it from contrast requirements.
        """
        if attributes.get("android:enabled") == "false":
            return ()
        appearance = self.resources.resolve_style(
            attributes.get("android:textAppearance", ""), self.source
        )
        attributes = {**appearance.items, **attributes}
        size = self.resources.resolve_dimension(attributes.get("android:textSize", ""), self.source)
        if not attributes.keys() & {"android:textSize", "android:textAppearance", "style"}:
            size = 14
        is_large = is_large_text(size, "bold" in attributes.get("android:textStyle", ""))
        text_colour = "" if background.is_translucent else attributes.get("android:textColor", "")
        is_night_layout = "night" in self.source.qualifiers.split("-")
        return tuple(
            TextAppearance(
                self._resolve_colour(text_colour, background.has_theme_override, is_night),
                background_colour,
                is_large,
                is_night,
            )
            for is_night, background_colour in (
                (False, background.day_colour),
                (True, background.night_colour),
            )
            if (self.resources.has_night_variants if is_night else not is_night_layout)
        )

    def _resolve_colour(
        self, value: str, has_theme_override: bool, is_night: bool
    ) -> RgbaColour | None:
        if not value or (has_theme_override and value.startswith("?")):
            return None
        return self.drawables.resolve_colour(value, self.source, is_night)
