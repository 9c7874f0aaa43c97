"""The string, colour and drawable resources of a generated Android screen."""

from screenlens.common.android_strings import escape_string
from screenlens_services.generator.codegen.identifiers import NameAllocator, make_slug
from screenlens_services.generator.codegen.ir import Colour, ImageAsset, Surface, to_hex

XML_DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'
ANDROID_NAMESPACE = 'xmlns:android="http://schemas.android.com/apk/res/android"'


class AndroidResources:
    """Collects resources, starting with the encoded `images`, by file name.

    Each `add_` method reuses an equal resource if there is one, and returns "type/name".
    """

    def __init__(self, images: dict[str, bytes]) -> None:
        self._images = images
        self._names = NameAllocator("_")
        self._strings: dict[str, str] = {}
        self._colours: dict[str, str] = {}
        self._shapes: dict[str, str] = {}

    def add_string(self, text: str, markup: str = "") -> str:
        """Add a string. `markup` is its escaped and styled form; by default, `text` is escaped."""
        markup = markup or escape_string(text)
        # The prefix prevents a field of R from being a Java or Kotlin keyword.
        name = self._names.allocate_name(
            ("string", markup), f"text_{make_slug(text, '_', 'label')}"
        )
        formatted_attribute = ' formatted="false"' if "%" in text else ""
        self._strings[name] = f'<string name="{name}"{formatted_attribute}>{markup}</string>'
        return f"string/{name}"

    def add_string_array(self, text: str) -> str:
        """Add a string array whose only item is `text`."""
        name = self._names.allocate_name(("array", text), "options")
        item = f"<item>@{self.add_string(text)}</item>"
        self._strings[name] = f'<string-array name="{name}">{item}</string-array>'
        return f"array/{name}"

    def add_colour(self, colour: Colour, name_prefix: str) -> str:
        """Add a colour whose name starts with `name_prefix`."""
        name = self._names.allocate_name((name_prefix, colour), name_prefix)
        self._colours[name] = f'<color name="{name}">{to_hex(colour)}</color>'
        return f"color/{name}"

    def get_drawable_name(self, image: ImageAsset) -> str:
        """Return the "drawable/name" of an encoded image."""
        return f"drawable/{image.file_name.partition('.')[0]}"

    def add_background(self, surface: Surface) -> str:
        """Add the colour or the drawable that paints `surface`."""
        if surface.image:
            return self.get_drawable_name(surface.image)
        if surface.fill and not surface.border and not surface.radius:
            return self.add_colour(surface.fill, "surface")
        parts = []
        if surface.bottom_border_only and surface.border:
            root, stem = "layer-list", "underline"
            parts += [
                f'<item android:gravity="bottom" android:height="{surface.border_width}dp">',
                f'    <color android:color="@{self.add_colour(surface.border, "outline")}" />',
                "</item>",
            ]
        else:
            root = stem = "shape"
            if surface.fill:
                parts.append(
                    f'<solid android:color="@{self.add_colour(surface.fill, "surface")}" />'
                )
            if surface.border:
                colour = f'android:color="@{self.add_colour(surface.border, "outline")}"'
                parts.append(f'<stroke android:width="{surface.border_width}dp" {colour} />')
            if surface.radius:
                parts.append(f'<corners android:radius="{surface.radius}dp" />')
        document = _render_xml_document(root, parts, f" {ANDROID_NAMESPACE}")
        self._shapes[name := self._names.allocate_name(document, stem)] = document
        return f"drawable/{name}"

    def render_files(self) -> dict[str, bytes]:
        """Return the content of each resource file by its path, which starts with `res/`."""
        texts = {
            "res/values/strings.xml": _render_xml_document(
                "resources", list(self._strings.values())
            ),
            "res/values/colors.xml": _render_xml_document(
                "resources", sorted(self._colours.values())
            ),
        } | {f"res/drawable/{name}.xml": text for name, text in self._shapes.items()}
        image_files = {f"res/drawable-nodpi/{name}": data for name, data in self._images.items()}
        return {name: text.encode() for name, text in texts.items()} | image_files


def _render_xml_document(root_tag: str, lines: list[str], attributes: str = "") -> str:
    body = "".join(f"    {line}\n" for line in lines)
    return f"{XML_DECLARATION}<{root_tag}{attributes}>\n{body}</{root_tag}>\n"
