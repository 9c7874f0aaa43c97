"""Conversion between the generator's values and its protobuf messages."""

from screenlens.v1 import common_pb2
from screenlens_services.core.kinds import STATES
from screenlens_services.generator.alt_text.icon import Icon, Label, Neighbour
from screenlens_services.generator.audit.report import AuditFinding
from screenlens_services.generator.screen_parsing.icons import DetectedIcon
from screenlens_services.generator.screen_parsing.targets import ScreenTarget
from screenlens_services.generator.view_tree.node import ViewNode
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.serving.messages import build_box_message


def fill_tree_proto(message: common_pb2.TreeNode, node: ViewNode) -> None:
    """Write `node` and its descendants into `message`.

    It works in place, because protobuf copies a whole subtree when it is passed to a parent's
    constructor.
    """
    message.type, message.kind, message.text = node.type, node.kind, node.text
    message.is_item, message.columns = node.repeated, node.columns
    for state in node.states or ():
        setattr(message, state, True)
    message.box.CopyFrom(build_box_message(node.box))
    for child in node.children:
        fill_tree_proto(message.children.add(), child)


def icon_from_proto(message: common_pb2.IconInContext, pixels: Pixels | None) -> Icon:
    """Convert `message` to an `Icon`. `pixels` is its decoded image, or None if it has none."""
    return Icon(
        pixels=pixels,
        class_name=message.class_name,
        resource_id=message.resource_id,
        drawable=message.drawable,
        text=message.text,
        screen=message.screen,
        tappable=message.tappable if message.HasField("tappable") else None,
        parent=_neighbour_from_proto(message.parent) if message.HasField("parent") else None,
        siblings=tuple(map(_neighbour_from_proto, message.siblings)),
    )


def label_to_proto(icon: Icon, label: Label) -> common_pb2.IconLabel:
    """Convert the label of `icon` to a message that carries the icon's resource id."""
    return common_pb2.IconLabel(
        id=icon.resource_id,
        alt_text=label.text,
        confidence=label.confidence,
        name=label.name,
        decorative=label.decorative,
        error=label.error,
    )


def detected_icon_to_proto(detected_icon: DetectedIcon, label: Label) -> common_pb2.IconLabel:
    """Convert the label of an icon on a screenshot to a message with its box and existing label."""
    message = label_to_proto(detected_icon.icon, label)
    message.existing = detected_icon.existing_label
    message.box.CopyFrom(build_box_message(detected_icon.box))
    return message


def target_to_proto(target_id: int, target: ScreenTarget) -> common_pb2.Target:
    """Convert `target` to a message whose id is `target_id`."""
    return common_pb2.Target(
        id=target_id,
        kind=target.kind,
        label=target.label,
        box=build_box_message(target.box),
        point=common_pb2.Point(x=target.point[0], y=target.point[1]),
        **{state: state in target.states for state in STATES},
    )


def finding_to_proto(finding: AuditFinding) -> common_pb2.Finding:
    """Convert `finding` to a message. `box` stays unset for a finding about the whole screen."""
    return common_pb2.Finding(
        rule=finding.rule,
        message=finding.message,
        fix=finding.fix,
        id=finding.resource_id,
        box=build_box_message(finding.box) if finding.box else None,
    )


def _neighbour_from_proto(message: common_pb2.Neighbour) -> Neighbour:
    return Neighbour(message.class_name, message.resource_id, message.text)
