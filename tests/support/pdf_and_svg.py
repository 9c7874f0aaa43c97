"""Build PDF and SVG files for tests."""

from PIL import Image

from tests.support.images import encode_test_image

RED, WHITE, DARK = [255, 0, 0], [255] * 3, [18] * 3
RED_PNG = encode_test_image(Image.new("RGB", (8, 8), "red"), "PNG")
RED_CORNER = "1 0 0 rg 0 150 150 150 re f"
RED_BOX = '<rect width="300" height="300" fill="red"/>'


def build_pdf_stream(content, entries=""):
    """Return a PDF stream object with `content` and the extra dictionary `entries`."""
    return f"<<{entries}/Length {len(content)}>>stream\n{content}\nendstream"


def build_pdf(*contents, page="", catalog="", trailer="", extra_objects=()):
    """Build a PDF with a 300 x 300 point page per content. `extra_objects` are numbered from 3."""
    first_page_number = 3 + len(extra_objects)
    kids = " ".join(f"{first_page_number + 2 * index} 0 R" for index in range(len(contents)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(contents)}/MediaBox[0 0 300 300]>>",
        *extra_objects,
    ]
    for content in contents:
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {len(objects) + 2} 0 R{page}>>")
        objects.append(build_pdf_stream(content))
    file, table = "%PDF-1.7\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    end = f"trailer<</Root 1 0 R/Size {len(objects) + 1}{trailer}>>\nstartxref\n{len(file)}\n%%EOF"
    return (file + table + end).encode()


def build_svg(body, size='width="300" height="300"', prolog=""):
    """Build an SVG file whose root element contains `body` and follows `prolog`."""
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"{prolog}<svg {namespaces} {size}>{body}</svg>".encode()


def build_mask_chain(length, uses):
    """Build an SVG with `length` masks, each of which references the next `uses` times."""
    box = '<rect width="300" height="300" fill="#fff" mask="url(#m{})"/>'.format
    masks = "".join(f'<mask id="m{n}">{box(n + 1) * uses}</mask>' for n in range(length))
    return build_svg(masks + box(0))


def build_slow_pdf(page_total=1):
    """Build a PDF whose pages each have 100,000 translucent fills, from forms nested five deep."""
    resources = "/Resources<</XObject<</X {} 0 R>>>>".format
    form = "/Subtype/Form/BBox[0 0 720 900]"
    forms = [
        build_pdf_stream("/X Do " * 10, form + resources(number + 1)) for number in range(3, 8)
    ]
    fill = build_pdf_stream(
        "/G gs 0 0 720 900 re f", form + "/Resources<</ExtGState<</G<</ca 0.5>>>>>>"
    )
    page = "/MediaBox[0 0 720 900]" + resources(3)
    return build_pdf(*["/X Do"] * page_total, page=page, extra_objects=[*forms, fill])


SLOW_PDF = build_slow_pdf()
