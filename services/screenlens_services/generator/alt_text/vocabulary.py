"""Model-labelled lists of the words that occur in resource ids and drawable names."""


def _parse_word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


STRUCTURAL_WORDS = _parse_word_set(
    """action actions menu item view fab cab nav navigation toolbar bar layout container widget
    wrapper holder frame fragment activity dialog tv bt imb ivb ibtn mi id main drawable vector
    svg png floating compat"""
)
"""Words for a control's container or implementation, rather than its action."""
STYLE_WORDS = _parse_word_set(
    """baseline outline outlined twotone round rounded sharp filled fill solid white black grey
    gray dark light dp px vd quantum theme mtrl alpha material abc small large big normal default
    vector svg png selector drawable menu action bg tint tinted gm holo mini red blue green"""
)
"""Words for an image's style, rather than its content."""
SHAPE_WORDS = _parse_word_set(
    "arrow chevron caret plus minus vert horiz dots gear cog pencil circle overflow"
)
"""Words for a control's appearance, which a label should not contain."""
DECORATION_WORDS = _parse_word_set(
    "background bg divider separator shadow gradient scrim spacer decoration"
)
VERBS = _parse_word_set(
    """accept add allow answer append apply archive attach block bookmark browse call cancel change
    check choose clear close collapse compose confirm connect copy create crop cut decline decrease
    delete disable discard disconnect dismiss download edit enable end exit expand export filter
    find flip follow forward go hide import increase insert install invite join leave like load
    lock manage mark merge move mute open paste pause pick pin play print record redo refresh
    reject reload remove rename reorder repeat replace reply report reset restart restore resume
    retry rewind rotate save scan search select send set share show shuffle skip sort start stop
    submit subscribe swap switch sync take toggle translate unarchive undo unlock unmute unpin
    update upload view zoom"""
)
NOUN_VERBS = _parse_word_set(
    """answer archive block bookmark call copy download filter forward like lock mark pin print
    record reply report scan search sort start end sync update upload view zoom"""
)
"""Verbs that are also nouns, and so need not be the first word of a label."""
LOCATION_WORDS = _parse_word_set(
    """indicator overlay function adv inline panel banner cell header footer top bottom primary
    secondary small large current expander placeholder detail contextual toolbar control fab"""
)
"""Words for a control's location, which add nothing to its action."""
LAYOUT_WORDS = LOCATION_WORDS | _parse_word_set(
    """badge dot picker card left right start end custom default option options controls
    state status toggle preview thumb hint empty item row tool tools mode"""
)
"""Words that usually name a part of a layout, but sometimes an action."""
PREPOSITION_BY_VERB = {"add": "to", "move": "to", "go": "to", "switch": "to", "remove": "from"}
PREPOSITION_BY_VERB |= {"mark": "as", "save": "as", "set": "as", "sort": "by"}
ABBREVIATIONS = {
    short: tuple(long.split("_"))
    for short, long in (
        pair.split(":")
        for pair in _parse_word_set(
            """prev:previous fav:favorite fave:favorite favs:favorites fwd:forward del:delete
            pic:picture msg:message mic:microphone pwd:password qty:quantity vol:volume
            inc:increase dec:decrease increment:increase decrement:decrease prefs:preferences
            cam:camera dl:download rew:rewind ffwd:fast_forward notif:notification lang:language
            loc:location calc:calculator doc:document dir:folder config:settings"""
        )
    )
}
