"""The RPC handlers of GeneratorService."""

from itertools import starmap
from pathlib import Path

from screenlens.common.errors import INPUT_ERRORS, InvalidInput, LimitExceeded
from screenlens.common.limits import (
    DEFAULT_BEAMS,
    MAX_BEAMS,
    MAX_ICONS,
    MAX_IMAGE_BYTES,
    MAX_SOURCE_LENGTH,
    require_between,
    require_density,
)
from screenlens.common.llm_config import LanguageModel
from screenlens.common.rpc import CallContext
from screenlens.v1 import common_pb2
from screenlens.v1 import generator_pb2 as pb
from screenlens_services.core.boxes import Box
from screenlens_services.core.lazy import Lazy
from screenlens_services.generator.alt_text.backend_selection import ConfiguredLabeller
from screenlens_services.generator.alt_text.icon import Label
from screenlens_services.generator.audit.checks import audit_screen
from screenlens_services.generator.messages import (
    detected_icon_to_proto,
    fill_tree_proto,
    finding_to_proto,
    icon_from_proto,
    label_to_proto,
    target_to_proto,
)
from screenlens_services.generator.screen_parsing.augmented_tree import build_augmented_tree
from screenlens_services.generator.screen_parsing.hierarchy_icons import merge_hierarchy_icons
from screenlens_services.generator.screen_parsing.icon_file import build_file_icon, is_icon_file
from screenlens_services.generator.screen_parsing.icon_labelling import label_detected_icons
from screenlens_services.generator.screen_parsing.icons import DetectedIcon, find_icons
from screenlens_services.generator.screen_parsing.screen import ParsedScreen
from screenlens_services.generator.screen_parsing.targets import find_targets
from screenlens_services.generator.view_tree.model import TreeModel
from screenlens_services.generator.view_tree.node import ViewNode
from screenlens_services.hierarchy import Hierarchy, read_hierarchy
from screenlens_services.imaging.decode import decode_icon
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.runtime.device import CPU, Device
from screenlens_services.runtime.model_files import find_model
from screenlens_services.serving.messages import decode_request_image, parse_layout

_ImageRequest = (
    pb.BuildTreeRequest
    | pb.WriteCodeRequest
    | pb.DescribePictureRequest
    | pb.CheckScreenRequest
    | pb.ListTargetsRequest
)


class Generator:
    """Implementation of GeneratorService. Models are loaded on first use or by `load`.

    Args:
        models_directory: Directory whose model files override the bundled ones.
        language_model: LLM for alt text. If None, icons are labelled offline.
        device: Device that runs the networks.
    """

    def __init__(
        self,
        models_directory: Path | None = None,
        language_model: LanguageModel | None = None,
        device: Device = CPU,
    ) -> None:
        self._tree_model = Lazy(
            lambda: TreeModel.from_file(find_model("tree", models_directory), device)
        )
        self._labeller = ConfiguredLabeller(models_directory, language_model, device)

    def load(self) -> None:
        """Load and warm up the tree model and the offline icon labeller."""
        self._tree_model.get().warm_up()
        self._labeller.offline.warm_up()

    def close(self) -> None:
        """Release the icon labeller's resources."""
        self._labeller.close()

    def BuildTree(self, request: pb.BuildTreeRequest, context: CallContext) -> pb.BuildTreeResponse:
        """Predict the view tree of a screen from its elements."""
        response = pb.BuildTreeResponse()
        fill_tree_proto(response.root, self._build_tree(request, context))
        return response

    def WriteCode(self, request: pb.WriteCodeRequest, context: CallContext) -> pb.WriteCodeResponse:
        """Generate source files for `request.target` that render like the screenshot."""
        from screenlens_services.generator.codegen import write_code
        from screenlens_services.generator.codegen.alt_text import apply_alt_text

        screen, root = _parse_screen(request, context), self._build_tree(request, context)
        root = apply_alt_text(root, self._label_icons_offline(screen, root, context))
        files = write_code(root, screen.pixels, screen.style, request.target or "html")
        if sum(map(len, files.values())) > MAX_IMAGE_BYTES:
            raise LimitExceeded(
                f"the generated files are over the limit of {MAX_IMAGE_BYTES // 2**20} MiB"
            )
        return pb.WriteCodeResponse(
            files=[
                common_pb2.SourceFile(path=path, content=content) for path, content in files.items()
            ]
        )

    def DescribePicture(
        self, request: pb.DescribePictureRequest, context: CallContext
    ) -> pb.DescribePictureResponse:
        """Generate alt text for an icon file, or for every icon of a screenshot."""
        require_between("the length of name", len(request.name), 0, MAX_SOURCE_LENGTH)
        screen = _parse_screen(request, context)
        if is_icon_file(screen, request.read_as, bool(request.hierarchy)):
            icon = build_file_icon(
                screen, decode_icon(request.image, context.check_deadline), request.name
            )
            box = (0, 0, screen.layout.width, screen.layout.height)
            icons = [DetectedIcon(box, icon)] if icon else []
        else:
            hierarchy = _parse_hierarchy(request)
            icons = find_icons(screen, build_augmented_tree(screen))
            if hierarchy:
                icons = merge_hierarchy_icons(screen, hierarchy, icons, context.check_deadline)
        labelled_icons = label_detected_icons(icons, self._labeller, context.check_deadline)
        return pb.DescribePictureResponse(icons=starmap(detected_icon_to_proto, labelled_icons))

    def DescribeIcons(
        self, request: pb.DescribeIconsRequest, context: CallContext
    ) -> pb.DescribeIconsResponse:
        """Generate alt text for icons with context. A decoding error is reported in that icon's
        label.
        """
        require_between("the number of icons", len(request.icons), 0, MAX_ICONS)
        icons, decode_errors = [], []
        for message in request.icons:
            context.check_deadline()
            pixels, decode_error = None, ""
            try:
                pixels = (
                    decode_icon(message.image, context.check_deadline) if message.image else None
                )
            except INPUT_ERRORS as error:
                decode_error = str(error)
            icons.append(icon_from_proto(message, pixels))
            decode_errors.append(decode_error)
        labels = list(
            map(label_to_proto, icons, self._labeller.label_icons(icons, context.check_deadline))
        )
        for label, decode_error in zip(labels, decode_errors, strict=True):
            label.error = "; ".join(filter(None, (decode_error, label.error)))
        return pb.DescribeIconsResponse(labels=labels)

    def CheckScreen(
        self, request: pb.CheckScreenRequest, context: CallContext
    ) -> pb.CheckScreenResponse:
        """Audit the accessibility of a screenshot and its optional view hierarchy."""
        density = request.density if request.HasField("density") else None
        if density is not None:
            require_density(density)
        report = audit_screen(
            _parse_screen(request, context),
            _parse_hierarchy(request),
            density,
            context.check_deadline,
        )
        return pb.CheckScreenResponse(
            findings=map(finding_to_proto, report.findings),
            cannot_tell=map(finding_to_proto, report.inconclusive),
        )

    def ListTargets(
        self, request: pb.ListTargetsRequest, context: CallContext
    ) -> pb.ListTargetsResponse:
        """List the readable and clickable targets of a screenshot, numbered from 1."""
        screen = _parse_screen(request, context)
        root = build_augmented_tree(screen)
        targets = find_targets(screen, root, self._label_icons_offline(screen, root, context))
        return pb.ListTargetsResponse(targets=starmap(target_to_proto, enumerate(targets, 1)))

    def _label_icons_offline(
        self, screen: ParsedScreen, root: ViewNode, context: CallContext
    ) -> dict[Box, Label]:
        """Label icons by box, without the LLM: the callers' responses cannot report its errors."""
        labelled_icons = label_detected_icons(
            find_icons(screen, root), self._labeller.offline, context.check_deadline
        )
        return {icon.box: label for icon, label in labelled_icons}

    def _build_tree(
        self, request: pb.BuildTreeRequest | pb.WriteCodeRequest, context: CallContext
    ) -> ViewNode:
        beams = request.beams if request.HasField("beams") else DEFAULT_BEAMS
        require_between("beams", beams, 1, MAX_BEAMS)
        layout, texts = (
            parse_layout(request.layout),
            [element.text for element in request.layout.elements],
        )
        if "" in layout.kinds:
            raise InvalidInput("each element needs a kind, but an element's kind is empty")
        model = self._tree_model.get()
        return model.predict_tree(
            layout,
            texts,
            lambda: _decode_screenshot(request, context),
            beams,
            context.check_deadline,
        )


def _parse_screen(request: _ImageRequest, context: CallContext) -> ParsedScreen:
    layout, texts = request.layout, [element.text for element in request.layout.elements]
    return ParsedScreen(
        _decode_screenshot(request, context), parse_layout(layout), texts, layout.style
    )


def _parse_hierarchy(
    request: pb.DescribePictureRequest | pb.CheckScreenRequest,
) -> Hierarchy | None:
    dump, layout = request.hierarchy, request.layout
    return read_hierarchy(dump, layout.width, layout.height) if dump else None


def _decode_screenshot(request: _ImageRequest, context: CallContext) -> Pixels:
    """Decode `request.image`, and check that its size equals that of `request.layout`."""
    if not request.image:
        raise InvalidInput("image is empty: this call needs the image, and not only its elements")
    pixels, layout = decode_request_image(request.image, context), request.layout
    if pixels.shape[:2] != (layout.height, layout.width):
        raise InvalidInput(
            f"the layout is {layout.width} x {layout.height} pixels, "
            f"but the image is {pixels.shape[1]} x {pixels.shape[0]}"
        )
    return pixels
