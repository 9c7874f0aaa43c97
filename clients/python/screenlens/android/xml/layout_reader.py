"""Converts a layout or menu file to `SourceView`s."""

import re
from collections.abc import Mapping

from screenlens.android import code_references, widgets
from screenlens.android.code_references import CodeReferences
from screenlens.android.drawables import DrawableResolver
from screenlens.android.resources import ResourceTable
from screenlens.android.sources import ProjectFile
from screenlens.android.views import (
    DYNAMIC_IMAGE_REASON,
    SourceIcon,
    SourceView,
    SpeakableState,
    get_suppressed_rules,
)
from screenlens.android.xml.editor import build_attribute_edit, is_literal_element
from screenlens.android.xml.layout_colours import LayoutColourResolver, ViewBackground
from screenlens.android.xml.parser import XmlDocument, XmlElement
from screenlens.common.accessibility_rules import SMALL_TARGET

_DESCRIPTION_ATTRIBUTES = ("android:contentDescription", "app:contentDescription")
_TEXT_ATTRIBUTES = ("android:text", "android:title", "android:hint", "android:textOff", "app:title")
_SWITCHER_CLASSES = ("ViewFlipper", "ViewSwitcher", "ViewAnimator")
_NON_OVERLAPPING_LAYOUTS = (
    "LinearLayout",
    "LinearLayoutCompat",
    "TableLayout",
    "TableRow",
    "RadioGroup",
)
_APPCOMPAT_DEPENDENCY = re.compile(r"appcompat|android\.material|libs\.material\b", re.IGNORECASE)

Attributes = Mapping[str, str]


def get_view_id(element: XmlElement, attribute: str = "android:id") -> str:
    """Return the ID in `attribute` without its "@+id/" prefix, or "" if it is absent."""
    return element.attributes.get(attribute, "").rpartition("/")[2].strip()


class LayoutReader:
    """Reads the views of one layout or menu file, in the constructor."""

    def __init__(
        self,
        source: ProjectFile,
        document: XmlDocument,
        resources: ResourceTable,
        drawables: DrawableResolver,
        code_references: CodeReferences,
    ) -> None:
        self.views: list[SourceView] = []
        """In pre-order: each view precedes its children."""
        self.includes: dict[SourceView, str] = {}
        """The layout reference of each `<include>` and `<ViewStub>`."""
        self._source, self._document = source, document
        self._resources, self._drawables, self._code_references = (
            resources,
            drawables,
            code_references,
        )
        self._colours = LayoutColourResolver(resources, drawables, source)
        elements = list(document.root.iter_subtree())
        self._label_for_ids = {get_view_id(element, "android:labelFor") for element in elements} - {
            ""
        }
        self._is_appcompat = bool(_APPCOMPAT_DEPENDENCY.search(source.module.script)) or any(
            name.startswith("app:") for element in elements for name in element.attributes
        )
        self._read_element(document.root, None, ViewBackground())

    def _read_element(
        self, element: XmlElement, parent: SourceView | None, parent_background: ViewBackground
    ) -> bool:
        """Add the views of a subtree. Return whether it draws something that text may overlap."""
        class_name = element.attributes.get("class", "") if element.tag == "view" else element.tag
        role = widgets.get_role(class_name)
        attributes, is_style_complete = self._resolve_attributes(element, role)
        importance = attributes.get("android:importantForAccessibility", "")
        view = SourceView(
            self._source,
            element.line,
            self._source.name,
            parent,
            class_name,
            get_view_id(element),
            is_hidden=importance == "noHideDescendants",
            has_exclusive_children=class_name.endswith(_SWITCHER_CLASSES),
            is_separate_screen=attributes.get("android:visibility", "visible") != "visible",
            suppressed_rules=get_suppressed_rules(
                re.findall(r"\w+", attributes.get("tools:ignore", ""))
            ),
        )
        view.width, view.height = self._resolve_size(attributes)
        self.views.append(view)
        if importance != "no":
            view.is_tappable = self._is_tappable(view, role, attributes)
            self._populate_label_and_icon(view, element, role, attributes, is_style_complete)
        self._add_builtin_buttons(view, element, attributes, is_style_complete)
        if element.tag in ("include", "ViewStub"):
            self.includes[view] = attributes.get("layout") or attributes.get("android:layout", "")
        background = self._colours.compute_background(
            class_name, role, attributes, parent_background
        )
        if (
            role in widgets.TEXT_ROLES
            and view.speakable == SpeakableState.PRESENT
            and not view.icon
        ):
            view.text_appearances = self._colours.build_text_appearances(attributes, background)
        is_drawn = role == widgets.IMAGE or "android:background" in attributes
        for child in element.children:
            if child.tag != "data" and self._read_element(child, view, background):
                is_drawn = True
                background = (
                    background
                    if class_name.endswith(_NON_OVERLAPPING_LAYOUTS)
                    else background.with_unknown_colours()
                )
        return is_drawn or (role == widgets.OTHER and not element.children)

    def _resolve_attributes(self, element: XmlElement, role: str) -> tuple[Attributes, bool]:
        """Return the attributes merged with their style's, and whether that style is complete."""
        defaults: dict[str, str] = {}
        for default_style in widgets.DEFAULT_STYLES.get(role, ()):
            defaults |= self._resources.resolve_style(default_style, self._source).items
        style = self._resources.resolve_style(element.attributes.get("style", ""), self._source)
        return {**defaults, **style.items, **element.attributes}, style.is_complete

    def _resolve_size(self, attributes: Attributes) -> tuple[float | None, float | None]:
        """Return the width and height in dp, or None where 0dp or a weight defers to the parent."""
        width, height = (
            self._resources.resolve_dimension(
                attributes.get(f"android:layout_{name}", ""), self._source
            )
            for name in ("width", "height")
        )
        if "android:layout_weight" in attributes and 0 not in (width, height):
            return None, None
        return width or None, height or None

    def _is_tappable(self, view: SourceView, role: str, attributes: Attributes) -> bool:
        clickable = attributes.get("android:clickable", "")
        if (
            "android:onClick" in attributes
            or self._find_code_assignment(view, code_references.CLICK) == SpeakableState.PRESENT
        ):
            return True
        if clickable or role in widgets.TAPPABLE_ROLES:
            return clickable != "false"
        surfaces = (attributes.get(f"android:{name}", "") for name in ("background", "foreground"))
        return any("selectableItemBackground" in surface for surface in surfaces) or any(
            "click" in name.lower() and value.startswith("@{") for name, value in attributes.items()
        )

    def _populate_label_and_icon(
        self,
        view: SourceView,
        element: XmlElement,
        role: str,
        attributes: Attributes,
        is_style_complete: bool,
    ) -> None:
        """Set the `label`, `text`, `speakable` and `icon` of `view`."""
        view.label, label_state = self._resolve_speakable_text(attributes, _DESCRIPTION_ATTRIBUTES)
        view.text, text_state = self._resolve_speakable_text(attributes, _TEXT_ATTRIBUTES)
        view.speakable = max(
            label_state, text_state, self._find_code_assignment(view, code_references.LABEL)
        )
        if view.id in self._label_for_ids:
            view.speakable = SpeakableState.PRESENT
        if role in (*widgets.TEXT_ROLES, widgets.MENU_ITEM):
            has_runtime_text = "tools:text" in attributes or role in (widgets.TEXT, widgets.FIELD)
            runtime_state = (
                SpeakableState.PRESENT
                if has_runtime_text
                else self._find_code_assignment(view, code_references.TEXT)
            )
            view.speakable = max(view.speakable, runtime_state)
        if attributes.keys() & {"app:actionLayout", "android:actionLayout"}:
            view.speakable = max(view.speakable, SpeakableState.POSSIBLE)
        drawable = self._find_drawable(role, attributes, view.speakable)
        if role in (widgets.IMAGE, widgets.IMAGE_BUTTON) or (drawable and not text_state):
            is_dynamic = (
                not drawable
                or self._find_code_assignment(view, code_references.IMAGE) != SpeakableState.NONE
            )
            shown_drawable = (
                drawable or attributes.get("tools:srcCompat") or attributes.get("tools:src", "")
            )
            label_attribute = self._choose_label_attribute(role, attributes)
            has_empty_label = not attributes.keys().isdisjoint(_DESCRIPTION_ATTRIBUTES)
            view.icon = self._build_icon(
                view,
                element,
                shown_drawable,
                label_attribute,
                has_empty_label,
                is_dynamic,
                is_style_complete,
            )
        elif _can_have_runtime_text(element, role):
            view.speakable = max(view.speakable, SpeakableState.POSSIBLE)

    def _find_drawable(self, role: str, attributes: Attributes, speakable: SpeakableState) -> str:
        for name in widgets.IMAGE_ATTRIBUTES.get(role, ()):
            if attributes.get(name, "@null") != "@null":
                return attributes[name]
        background = attributes.get("android:background", "")
        if role in widgets.IMAGE_ATTRIBUTES and speakable != SpeakableState.PRESENT:
            return background * bool(
                self._drawables.resolve_drawable(background, self._source).file
            )
        return ""

    def _choose_label_attribute(self, role: str, attributes: Attributes) -> str:
        """Return the attribute to write a label to.

        AppCompat's menu inflater reads only `app:contentDescription`, and the platform's only
        `android:contentDescription`.
        """
        is_compat = self._is_appcompat and "android:showAsAction" not in attributes
        return _DESCRIPTION_ATTRIBUTES[role == widgets.MENU_ITEM and is_compat]

    def _add_builtin_buttons(
        self, view: SourceView, element: XmlElement, attributes: Attributes, is_style_complete: bool
    ) -> None:
        for image_attribute, label_attribute, view_property in widgets.BUILTIN_BUTTONS:
            drawable = attributes.get(image_attribute, "@null")
            # The other end icon modes of a text field supply their own labels.
            if drawable == "@null" or (
                view_property == code_references.END
                and attributes.get("app:endIconMode") != "custom"
            ):
                continue
            button = SourceView(view.source, view.line, view.screen, view, "ImageButton", view.id)
            button.is_tappable = True
            button.suppressed_rules |= {SMALL_TARGET}  # The widget sizes it.
            button.is_hidden |= attributes.get("android:importantForAccessibility") == "no"
            button.label, label_state = self._resolve_speakable_text(attributes, (label_attribute,))
            button.speakable = max(label_state, self._find_code_assignment(view, view_property))
            button.icon = self._build_icon(
                button,
                element,
                drawable,
                label_attribute,
                label_attribute in attributes,
                False,
                is_style_complete,
            )
            self.views.append(button)

    def _build_icon(
        self,
        view: SourceView,
        element: XmlElement,
        drawable: str,
        attribute: str,
        has_empty_label: bool,
        is_dynamic: bool,
        is_style_complete: bool,
    ) -> SourceIcon:
        """Return the icon of `view`, with its label edit and any reason to skip that edit.

        If the style is incomplete, it may set a label, so `view.speakable` is at least `POSSIBLE`.
        """
        skip_reason = ""
        if not is_style_complete:
            view.speakable = max(view.speakable, SpeakableState.POSSIBLE)
            skip_reason = "its style is not all in the folder, and may give it a label"
        elif view.speakable == SpeakableState.POSSIBLE:
            skip_reason = "code or another layout may give it a label"
        elif has_empty_label:
            skip_reason = "its label is set to nothing, and no label is ever replaced"
        elif is_dynamic or drawable.startswith(("@{", "@={")):
            skip_reason = DYNAMIC_IMAGE_REASON
        elif not is_literal_element(self._document, element):
            skip_reason = "it comes from an XML entity"
        document = self._document
        return SourceIcon(
            drawable,
            lambda name: [build_attribute_edit(document, element, attribute, f"@string/{name}")],
            skip_reason,
            has_empty_label,
        )

    def _resolve_speakable_text(
        self, attributes: Attributes, names: tuple[str, ...]
    ) -> tuple[str, SpeakableState]:
        """Return the first non-blank text among the attributes `names`, and its state.

        Text that is not known until run time is returned as "" with the state `PRESENT`.
        """
        for name in names:
            if name in attributes:
                text = self._resources.resolve_text(attributes[name], self._source)
                if text is None or text.strip():
                    return text or "", SpeakableState.PRESENT
        return "", SpeakableState.NONE

    def _find_code_assignment(self, view: SourceView, view_property: str) -> SpeakableState:
        return self._code_references.find_assignment(view.screen, view.id, view_property)


def _can_have_runtime_text(element: XmlElement, role: str) -> bool:
    """Return whether the view may draw its own text, or get text from unrecognised code."""
    if (
        element.children
        or element.tag == "include"
        or role in (widgets.TEXTLESS, widgets.MENU_ITEM)
    ):
        return False
    return role not in widgets.TEXT_ROLES or bool(get_view_id(element))
