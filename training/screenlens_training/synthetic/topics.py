"""The distribution of content blocks for each screen topic."""

from collections.abc import Callable

from screenlens_training.synthetic import controls, fields, forms, groups
from screenlens_training.synthetic.blocks import (
    render_article,
    render_chart,
    render_chat,
    render_divider,
    render_gallery,
    render_headlines,
    render_image,
    render_links,
    render_map,
    render_media_player,
    render_notice,
    render_panel,
    render_post,
    render_product_details,
    render_profile,
    render_shortcuts,
    render_title,
    render_video,
)
from screenlens_training.synthetic.control_blocks import (
    render_chips,
    render_date_picker,
    render_filters,
    render_icon_buttons,
    render_preferences,
)
from screenlens_training.synthetic.render_context import RenderContext

BlockRenderer = Callable[[RenderContext, float], str]

# Repeating a block increases its sampling weight.
_GENERIC_BLOCKS: tuple[BlockRenderer, ...] = (
    *(
        render_title,
        render_title,
        render_article,
        render_image,
        render_video,
        render_video,
        render_video,
        render_chips,
        render_links,
        render_links,
        render_filters,
        render_date_picker,
        render_chips,
        render_chart,
        render_map,
    ),
    *(
        render_divider,
        render_divider,
        render_notice,
        render_panel,
        render_panel,
        render_product_details,
        render_icon_buttons,
        controls.render_tabs,
        forms.render_choice_group,
    ),
    *(
        forms.render_form,
        forms.render_form,
        groups.render_table,
        groups.render_table,
        groups.render_table,
        groups.render_item_list,
    ),
    *(
        render_preferences,
        render_preferences,
        render_preferences,
        render_preferences,
        render_preferences,
        controls.render_tabs,
    ),
    *(
        groups.render_cards,
        groups.render_cards,
        forms.render_action_buttons,
        lambda context, width: fields.render_text_area(context),
    ),
)
BLOCKS_BY_TOPIC: dict[str, tuple[BlockRenderer, ...]] = {
    "mixed": _GENERIC_BLOCKS,
    "form": (
        forms.render_form,
        forms.render_form,
        forms.render_form,
        render_panel,
        forms.render_action_buttons,
        render_date_picker,
        render_title,
    ),
    "settings": (
        groups.render_item_list,
        groups.render_item_list,
        groups.render_item_list,
        render_preferences,
        render_title,
        render_profile,
    ),
    "grouped": (groups.render_grouped_list,),
    "feed": (
        render_post,
        groups.render_cards,
        groups.render_cards,
        render_video,
        render_gallery,
        groups.render_item_list,
        render_title,
    ),
    "article": (
        render_article,
        render_article,
        render_article,
        render_image,
        render_video,
        groups.render_table,
        render_links,
        render_divider,
    ),
    "news": (
        render_headlines,
        render_headlines,
        groups.render_cards,
        render_article,
        render_image,
        render_video,
        render_title,
    ),
    "shop": (
        groups.render_cards,
        groups.render_cards,
        render_product_details,
        render_image,
        render_filters,
        render_chips,
        render_title,
    ),
    "services": (
        render_shortcuts,
        render_shortcuts,
        render_panel,
        render_image,
        groups.render_cards,
        controls.render_tabs,
    ),
    "dashboard": (
        groups.render_table,
        groups.render_table,
        render_panel,
        render_chart,
        render_filters,
        groups.render_cards,
        controls.render_tabs,
    ),
    "media": (render_media_player, render_video, render_image, groups.render_item_list),
    "chat": (render_chat,),
}


def render_blocks(context: RenderContext, topic: str, width: float, height: float) -> list[str]:
    """Return the HTML of enough random blocks for `topic` to fill about `height` CSS pixels."""
    blocks, previous_block = [], None
    generic_probability = 0.1 if topic in ("chat", "grouped") else 0.45
    for _ in range(max(1, round(height / 115))):
        if context.sample_bool(0.25):
            context.reset_styles()
        block = context.choose_option(
            *(
                _GENERIC_BLOCKS
                if context.sample_bool(generic_probability)
                else BLOCKS_BY_TOPIC[topic]
            )
        )
        # Separate repeated blocks: two adjacent lists or tables would look like a single one.
        if block is previous_block and block in (render_title, render_divider):
            continue
        if block is previous_block and block not in (render_chat, groups.render_grouped_list):
            blocks.append(render_title(context, width))
        blocks.append(block(context, width))
        previous_block = block
    return blocks
