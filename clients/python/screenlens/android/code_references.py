"""Finds the view properties that Kotlin and Java code sets, by matching tokens without parsing."""

import re
from collections import defaultdict
from collections.abc import Iterator

from screenlens.android.views import SpeakableState

LABEL, NAVIGATION, END = "label", "navigation", "end"
TEXT, CLICK, IMAGE = "text", "click", "image"

_SETTERS = {
    "ContentDescription": LABEL, "AccessibilityDelegate": LABEL,
    "NavigationContentDescription": NAVIGATION, "SupportActionBar": NAVIGATION,
    "ActionBar": NAVIGATION, "upWithNavController": NAVIGATION,
    "EndIconContentDescription": END,
    "Text": TEXT, "Title": TEXT,
    **dict.fromkeys(
        ("ImageResource", "ImageDrawable", "ImageBitmap", "ImageLevel", "ImageURI", "Icon",
         "IconResource", "ImageViewResource"), IMAGE,
    ),
}  # fmt: skip
_ACTION_BAR_SETTERS = ("setSupportActionBar", "setActionBar")
_CLICK_HANDLER = re.compile(r"set\w{0,20}Click(Listener|PendingIntent)|onClick|clicks")
_SCOPE_FUNCTIONS = ("apply", "run", "let", "also")
_VIEW_REFERENCE = re.compile(r"R\.id\.|[bB]inding|synthetic")
_COMMENT_OR_LITERAL = re.compile(
    r'''//[^\r\n]*|/\*.*?(?:\*/|\Z)|""".*?(?:"""|\Z)|"(?:\\.|[^"\\\r\n])*+"?|'\\?.\'''', re.DOTALL
)
_TOKEN = re.compile(r"\w+|[=!<>]=|->|[{}(),.=]")
_DECLARATION = r"\b(\w++)(?:\s*+:\s*+[\w.?]++)?\s*+(?:=|by\b)\s*+"
_ID_LOOKUP = re.compile(_DECLARATION + r"[^;\n={]{0,200}?(?:\{\s*+[^;\n={]{0,80}?)?\bR\.id\.(\w+)")
_BINDING_ALIAS = re.compile(_DECLARATION + r"[\w.]{0,80}inding[\w.?!]{0,80}\.(\w++)(?![.(])")
_INJECTED_VIEW = re.compile(r"@\w+\(R2?\.id\.(\w+)\)[^;:]{0,100}?(\w++)\s*+[;:]")
_LAYOUT_REFERENCE = re.compile(
    r"\bR\.(?:layout|menu)\.(\w+)|\b([A-Z]\w*)Binding\b|\.synthetic\.\w+\.(\w+)"
)
_MAX_ARGUMENT_TOKENS = 40


class CodeReferences:
    """An index of the view properties that a project's code sets.

    View IDs are global to an app, so an assignment is attributed to the layouts that its file
    references, or to the only layout that has the ID.
    """

    def __init__(self) -> None:
        self._layouts_by_id: dict[str, set[str]] = defaultdict(set)
        self._assignments: set[tuple[str, str, str]] = set()

    def add_view(self, layout: str, view_id: str) -> None:
        """Register a view of a layout or menu. Add all views before any code."""
        self._layouts_by_id[_normalise_name(view_id)].add(_normalise_name(layout))

    def add_code(self, text: str) -> None:
        """Index the assignments in the text of a Kotlin or Java file."""
        if not _VIEW_REFERENCE.search(text):
            return
        code = _COMMENT_OR_LITERAL.sub(" ", text)
        layouts = {_normalise_name("".join(names)) for names in _LAYOUT_REFERENCE.findall(code)}
        ids: dict[str, set[str]] = defaultdict(set)
        injected = [pair[::-1] for pair in _INJECTED_VIEW.findall(code)]
        for variable, view_id in [
            *_ID_LOOKUP.findall(code),
            *_BINDING_ALIAS.findall(code),
            *injected,
        ]:
            ids[variable].add(view_id)
        for name, view_property in set(_iter_assignments(_TOKEN.findall(code))):
            for key in map(_normalise_name, {name, *ids.get(name, ())}):
                layouts_with_id = self._layouts_by_id.get(key, set())
                for layout in (layouts_with_id & layouts) or (
                    layouts_with_id if len(layouts_with_id) == 1 else [""]
                ):
                    self._assignments.add((layout, key, view_property))

    def find_assignment(self, layout: str, view_id: str, view_property: str) -> SpeakableState:
        """Return whether code sets a property of a view.

        Args:
            layout: Name of the layout or menu.
            view_id: The view's ID, without "@+id/".
            view_property: One of this module's constants, such as `LABEL`.

        Returns:
            `PRESENT` or `NONE`, or `POSSIBLE` if the code may refer to the view that has this ID in
                another layout.
        """
        if (
            view_id
            and (_normalise_name(layout), _normalise_name(view_id), view_property)
            in self._assignments
        ):
            return SpeakableState.PRESENT
        return (
            SpeakableState.POSSIBLE
            if view_id and ("", _normalise_name(view_id), view_property) in self._assignments
            else SpeakableState.NONE
        )


def _normalise_name(name: str) -> str:
    """Map `play_button` and its view binding name `playButton` to the same key."""
    return name.replace("_", "").replace(".", "").lower()


def _iter_assignments(tokens: list[str]) -> Iterator[tuple[str, str]]:
    """Yield (receiver name, view property) for each setter call or assignment.

    The receiver is the last identifier before the dot, which also covers `findViewById(R.id.play)`.
    """
    # For each open brace: the view that `this` or `it` refers to, and the lambda's parameter.
    scopes = [("", "")]
    last_name = ""
    with_index = -_MAX_ARGUMENT_TOKENS
    tokens = ["", *tokens, "", "", ""]
    for index, token in enumerate(tokens[1:-3], 1):
        before, after = tokens[index - 1], tokens[index + 1]
        if token == "{":
            is_with = before == ")" and index - with_index < _MAX_ARGUMENT_TOKENS
            parameter = after if tokens[index + 2] == "->" else ""
            scopes.append(
                (last_name, parameter) if is_with or before in _SCOPE_FUNCTIONS else scopes[-1]
            )
            with_index = -_MAX_ARGUMENT_TOKENS
        elif token == "}" and len(scopes) > 1:
            scopes.pop()
        elif token == "with":
            with_index = index
        elif token.isidentifier() and token not in _SCOPE_FUNCTIONS:
            if view_property := _classify_assignment(token, after):
                receiver, parameter = scopes[-1]
                has_implicit_receiver = before != "." or last_name in ("it", "this", parameter)
                yield receiver if has_implicit_receiver else last_name, view_property
                has_id_argument = tokens[index + 1 : index + 5] == ["(", "R", ".", "id"]
                if has_id_argument or token in _ACTION_BAR_SETTERS or last_name.endswith("Compat"):
                    yield (
                        _get_first_argument(tokens[index + 1 : index + _MAX_ARGUMENT_TOKENS]),
                        view_property,
                    )
            if "as" not in (before, token):
                last_name = token


def _classify_assignment(token: str, next_token: str) -> str:
    """Return the view property that the identifier `token` sets, or ""."""
    if next_token == "=":
        return _SETTERS.get(token[0].upper() + token[1:], "")
    if next_token in ("(", "{") and _CLICK_HANDLER.fullmatch(token):
        return CLICK
    return _SETTERS.get(token[3:], "") if next_token == "(" and token.startswith("set") else ""


def _get_first_argument(tokens: list[str]) -> str:
    """Return the last token of a call's first argument.

    That is the view in `setSupportActionBar(toolbar)` or `setContentDescription(R.id.play, text)`.
    """
    end = next((index for index, token in enumerate(tokens) if token in (",", ")")), 0)
    return tokens[end - 1] if end else ""
