"""Name patterns that classify Compose's own functions. Any other composable may draw text."""

import re

LIBRARY_PREFIXES = ("androidx.compose.", "androidx.wear.compose.", "androidx.tv.", "coil")
IMAGE_COMPOSABLES = ("Icon", "Image", "AsyncImage", "SubcomposeAsyncImage")
CONTROL_COMPOSABLE = re.compile(
    r"(Filled|Tonal|Outlined|Elevated|Small|Medium|Large|Extended)*"
    r"(Icon|IconToggle|FloatingAction|Text|Segmented)?Button"
    r"|(LeadingIcon)?Tab|(Elevated)?(Assist|Filter|Input|Suggestion)Chip|Chip"
    r"|(Navigation(Bar|Rail|Drawer)|BottomNavigation|DropdownMenu)Item"
)
TRANSPARENT_COMPOSABLE = re.compile(r"Box|(Lazy|Flow)?(Row|Column)|Spacer|CompositionLocalProvider")
TEXTLESS_COMPOSABLE = re.compile(
    rf"{TRANSPARENT_COMPOSABLE.pattern}|Surface|(Elevated|Outlined)?Card|Badge|BadgedBox"
    r"|BoxWithConstraints"
    r"|ListItem|Canvas|Crossfade|Animated(Visibility|Content)|\w*(Divider|ProgressIndicator|Effect)"
)
SEPARATE_SCREEN_COMPOSABLE = re.compile(
    r"composable|dialog|entry|\w*(Dialog|BottomSheet|DropdownMenu)"
)

CLICK_MODIFIER = re.compile(r"[cC]lickable|[tT]oggleable|\bselectable\b")
HIDDEN_SEMANTICS = re.compile(r"invisibleToUser|hideFromAccessibility")
LABEL_SEMANTICS = re.compile(r"\b(contentDescription|text)\s*=")
VIEW_KEYWORDS = re.compile(rb"(?:Icon|Image|Text|Button)\s*[({]|[cC]lickable")
"""Code that does not parse is reported only if it matches this pattern."""
