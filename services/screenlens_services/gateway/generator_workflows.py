"""The workflows that detect an image's elements and pass them to the generator service."""

from collections.abc import Callable

from screenlens.common.limits import require_scale
from screenlens.common.rpc import CallContext
from screenlens.v1 import common_pb2, generator_pb2
from screenlens.v1 import gateway_pb2 as pb
from screenlens.v1.detector_pb2 import FindElementsRequest
from screenlens_services.core.kinds import parse_style
from screenlens_services.gateway.backends import DetectorService, GeneratorService
from screenlens_services.gateway.upright_screen import UprightScreen
from screenlens_services.serving.messages import get_screen_fields


class GeneratorWorkflows:
    """Implements the gateway's RPCs that use the generator.

    Args:
        detector: The detector service.
        generator: The generator service.
        pause_background_ocr: Called at the start of each request.
    """

    def __init__(
        self,
        detector: DetectorService,
        generator: GeneratorService,
        pause_background_ocr: Callable[[], None],
    ) -> None:
        self._detector = detector
        self._generator = generator
        self._pause_background_ocr = pause_background_ocr

    def infer_tree(self, request: pb.TreeRequest, context: CallContext) -> pb.TreeResponse:
        """Build the view tree of the request's layout, or of its image's detected elements."""
        return self.build_tree(self._resolve_layout(request, context), request, context)

    def build_tree(
        self,
        layout: common_pb2.Layout,
        request: pb.TreeRequest | pb.AnalyzeRequest,
        context: CallContext,
    ) -> pb.TreeResponse:
        """Build the view tree of `layout`, using the request's `image` and `beams`."""
        beams = request.beams if request.HasField("beams") else None
        screen = UprightScreen(request.image, layout, context)
        tree_request = generator_pb2.BuildTreeRequest(
            image=screen.image, layout=screen.layout, beams=beams
        )
        root = screen.restore_orientation(
            self._generator.BuildTree(tree_request, screen.context)
        ).root
        return pb.TreeResponse(
            width=layout.width, height=layout.height, style=layout.style, root=root
        )

    def generate_code(self, request: pb.CodeRequest, context: CallContext) -> pb.CodeResponse:
        """Generate source files for the request's layout, or for its image's detected elements."""
        screen = UprightScreen(request.image, self._resolve_layout(request, context), context)
        code_request = generator_pb2.WriteCodeRequest(
            image=screen.image,
            layout=screen.layout,
            beams=request.beams if request.HasField("beams") else None,
            target=request.target,
        )
        return pb.CodeResponse(files=self._generator.WriteCode(code_request, screen.context).files)

    def generate_alt_text(
        self, request: pb.AltTextRequest, context: CallContext
    ) -> pb.AltTextResponse:
        """Detect an image's icons and propose a label for each."""
        layout = self._detect_with_text(
            request.image, context, "mobile" if request.hierarchy else ""
        )
        return self.describe_icons(layout, request, context)

    def describe_icons(
        self, layout: common_pb2.Layout, request: pb.AltTextRequest, context: CallContext
    ) -> pb.AltTextResponse:
        """Propose labels for the icons of `layout`, whose elements include their text."""
        screen = UprightScreen(request.image, layout, context, request.hierarchy)
        describe_request = generator_pb2.DescribePictureRequest(
            image=screen.image,
            layout=screen.layout,
            hierarchy=request.hierarchy,
            name=request.name,
            read_as=request.read_as,
        )
        response = self._generator.DescribePicture(describe_request, screen.context)
        icons = screen.restore_orientation(response).icons
        return pb.AltTextResponse(width=layout.width, height=layout.height, icons=icons)

    def label_icons(
        self, request: pb.LabelIconsRequest, context: CallContext
    ) -> pb.LabelIconsResponse:
        """Propose labels for individual icon images, without detection."""
        self._pause_background_ocr()
        describe_request = generator_pb2.DescribeIconsRequest(icons=request.icons)
        return pb.LabelIconsResponse(
            labels=self._generator.DescribeIcons(describe_request, context).labels
        )

    def audit_screen(self, request: pb.AuditRequest, context: CallContext) -> pb.AuditResponse:
        """Detect an image's elements and run the accessibility checks on them."""
        image = request.image
        layout = self._detect_with_text(image, context, "mobile" if request.hierarchy else "")
        screen = UprightScreen(image, layout, context, request.hierarchy)
        check_request = generator_pb2.CheckScreenRequest(
            image=screen.image,
            layout=screen.layout,
            hierarchy=request.hierarchy,
            density=request.density if request.HasField("density") else None,
        )
        response = screen.restore_orientation(
            self._generator.CheckScreen(check_request, screen.context)
        )
        return pb.AuditResponse(
            width=layout.width,
            height=layout.height,
            findings=response.findings,
            cannot_tell=response.cannot_tell,
        )

    def parse_screen(self, request: pb.ParseRequest, context: CallContext) -> pb.ParseResponse:
        """Detect an image's elements and list its click targets."""
        image, scale = request.image, _parse_scale(request)
        layout = self._detect_with_text(image, context, request.style, scale)
        screen = UprightScreen(image, layout, context)
        targets_request = generator_pb2.ListTargetsRequest(image=screen.image, layout=screen.layout)
        response = self._generator.ListTargets(targets_request, screen.context)
        targets = screen.restore_orientation(response).targets
        return pb.ParseResponse(**get_screen_fields(layout), targets=targets)

    def _detect_with_text(
        self, image: bytes, context: CallContext, style: str, scale: float | None = None
    ) -> common_pb2.Layout:
        self._pause_background_ocr()
        request = FindElementsRequest(image=image, text=True, style=style, scale=scale)
        return self._detector.FindElements(request, context).layout

    def _resolve_layout(
        self, request: pb.TreeRequest | pb.CodeRequest, context: CallContext
    ) -> common_pb2.Layout:
        """Return the request's layout with its style resolved, or detect one if it has none."""
        scale = _parse_scale(request)
        if not request.HasField("layout"):
            return self._detect_with_text(request.image, context, request.style, scale)
        self._pause_background_ocr()
        layout = request.layout
        aspect_ratio_style = "mobile" if layout.height > layout.width else "web"
        style = parse_style(request.style) or parse_style(layout.style) or aspect_ratio_style
        fields = get_screen_fields(layout)
        fields.update(style=style, scale=scale or layout.scale)
        return common_pb2.Layout(**fields, elements=layout.elements)


def _parse_scale(request: pb.TreeRequest | pb.CodeRequest | pb.ParseRequest) -> float | None:
    if not request.HasField("scale"):
        return None
    require_scale(request.scale)
    return request.scale
