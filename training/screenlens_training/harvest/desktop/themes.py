"""Samples a desktop's appearance, and writes it as GTK, Qt and window manager settings."""

import random
from dataclasses import dataclass
from pathlib import Path

PACKAGES = (
    *("adwaita-icon-theme", "gnome-themes-extra", "yaru-theme-gtk", "yaru-theme-icon"),
    *("arc-theme", "numix-gtk-theme", "greybird-gtk-theme", "materia-gtk-theme"),
    *("breeze-gtk-theme", "breeze-icon-theme", "papirus-icon-theme", "tango-icon-theme"),
    *("elementary-xfce-icon-theme", "kde-style-breeze", "adwaita-qt", "mate-backgrounds"),
    *("fonts-dejavu-core", "fonts-inter", "fonts-lato", "fonts-liberation", "fonts-open-sans"),
    "fonts-roboto-unhinted",
)
"""The Debian packages of the themes, fonts and wallpapers."""

# Each GTK theme is paired with a window manager theme.
_LIGHT_THEMES = (
    *(("Adwaita", "Default"), ("Yaru", "Yaru"), ("Yaru", "Yaru-dark"), ("Yaru-blue", "Yaru")),
    *(("Arc", "Arc"), ("Arc-Darker", "Arc-Darker"), ("Numix", "Numix"), ("Breeze", "Arc")),
    *(("Greybird", "Greybird"), ("Materia-compact", "Materia"), ("Materia-light", "Materia-light")),
)
_DARK_THEMES = (
    *(("Adwaita-dark", "Greybird-dark"), ("Yaru-dark", "Yaru-dark"), ("Arc-Dark", "Arc-Dark")),
    *(("Breeze-Dark", "Arc-Dark"), ("Materia-dark-compact", "Materia-dark")),
)
_LIGHT_ICON_THEMES = ("Adwaita", "Yaru", "Yaru", "breeze", "Papirus", "elementary-xfce", "Tango")
_DARK_ICON_THEMES = ("Yaru", "breeze-dark", "Papirus-Dark", "elementary-xfce-dark")
_FONTS = ("DejaVu Sans", "Inter", "Lato", "Liberation Sans", "Open Sans", "Roboto")
_SCREEN_SIZES = ((1280, 800), (1366, 768), (1440, 900), (1600, 900), (1920, 1080), (1920, 1080))


@dataclass(frozen=True)
class Theme:
    """The appearance of one session. `size` is in image pixels, `font_size` in points."""

    size: tuple[int, int]
    scale: int
    is_dark: bool
    gtk_theme: str
    window_theme: str
    icon_theme: str
    qt_style: str
    font: str
    font_size: int
    has_buttons_on_left: bool

    @property
    def name(self) -> str:
        return f"{self.gtk_theme}/{self.qt_style}/{self.icon_theme}"


def sample_theme(rng: random.Random) -> Theme:
    """Return a random theme."""
    is_dark = rng.random() < 0.3
    scale = 2 if rng.random() < 0.1 else 1
    width, height = rng.choice(_SCREEN_SIZES if scale == 1 else _SCREEN_SIZES[:3])
    gtk_theme, window_theme = rng.choice(_DARK_THEMES if is_dark else _LIGHT_THEMES)
    qt_styles = ("Adwaita-Dark",) if is_dark else ("Adwaita", "Windows", "Breeze", "Breeze")
    return Theme(
        size=(width * scale, height * scale),
        scale=scale,
        is_dark=is_dark,
        gtk_theme=gtk_theme,
        window_theme=window_theme if scale == 1 else "Yaru-dark-xhdpi" if is_dark else "Yaru-xhdpi",
        icon_theme=rng.choice(_DARK_ICON_THEMES if is_dark else _LIGHT_ICON_THEMES),
        qt_style=rng.choice(("Fusion", *qt_styles)),
        font=rng.choice(_FONTS),
        font_size=rng.choice((9, 10, 10, 11, 11)),
        has_buttons_on_left=rng.random() < 0.2,
    )


def write_settings(theme: Theme, home_directory: Path) -> dict[str, str]:
    """Write the settings files under `home_directory`, and return the environment variables."""
    buttons = (
        "close,minimize,maximize:" if theme.has_buttons_on_left else ":minimize,maximize,close"
    )
    window_properties = {
        "theme": theme.window_theme,
        "title_font": f"{theme.font} Bold {theme.font_size}",
        "button_layout": "CHM|" if theme.has_buttons_on_left else "|HMC",
    }
    qt_font = f"{theme.font},{theme.font_size},-1,5,50,0,0,0,0,0"
    files = {
        "gtk-3.0/settings.ini": f"""[Settings]
gtk-theme-name={theme.gtk_theme}
gtk-icon-theme-name={theme.icon_theme}
gtk-font-name={theme.font} {theme.font_size}
gtk-decoration-layout={buttons}
gtk-enable-animations=false
gtk-cursor-blink=false
gtk-toolbar-style=GTK_TOOLBAR_ICONS
""",
        "qt5ct/qt5ct.conf": f"""[Appearance]
style={theme.qt_style}
icon_theme={theme.icon_theme}
custom_palette={str(theme.is_dark).lower()}
color_scheme_path=/usr/share/qt5ct/colors/darker.conf
[Fonts]
general="{qt_font}"
[Interface]
cursor_flash_time=0
toolbutton_style=0
gui_effects=@Invalid()
""",
        "kdeglobals": f"[Icons]\nTheme={theme.icon_theme}\n",
        # AT-SPI omits the buttons in gedit's status bar and the items of Thunar's icon view.
        "glib-2.0/settings/keyfile": "[org/gnome/gedit/preferences/ui]\nstatusbar-visible=false\n",
        "xfce4/xfconf/xfce-perchannel-xml/thunar.xml": (
            '<channel name="thunar" version="1.0">'
            '<property name="last-view" type="string" value="ThunarDetailsView"/></channel>'
        ),
        # These skip first-run dialogs, which quit the application when they are closed.
        "transmission/settings.json": '{"user-has-given-informed-consent": true}',
        "qBittorrent/qBittorrent.conf": "[LegalNotice]\nAccepted=true\n",
        "breezerc": "[Style]\nAnimationsEnabled=false\n",
        "xfce4/xfconf/xfce-perchannel-xml/xfwm4.xml": (
            '<channel name="xfwm4" version="1.0"><property name="general" type="empty">'
            + "".join(
                f'<property name="{name}" type="string" value="{value}"/>'
                for name, value in window_properties.items()
            )
            + '<property name="show_popup_shadow" type="bool" value="true"/>'
            + '<property name="show_dock_shadow" type="bool" value="false"/></property></channel>'
        ),
    }
    for name, content in files.items():
        path = home_directory / ".config" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    return {
        "GDK_SCALE": str(theme.scale),
        "QT_SCALE_FACTOR": str(theme.scale),
        "QT_QPA_PLATFORMTHEME": "qt5ct",
    }
