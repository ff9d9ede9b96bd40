"""A printable sheet of stickers in two sizes, with a ruler to check the print's scale."""

from typing import Literal

Paper = Literal["a4", "letter"]

RULER_MM = 150
_PAPER_MM = {"a4": (210, 297), "letter": (215.9, 279.4)}
_POINTS_PER_MM = 72 / 25.4
# For each size: the pitch, the columns and rows, and the height of the first row, in millimetres.
_GRIDS = ((30, 6, 4, 88), (44, 4, 2, -38))
_ARC = 0.5523  # the handle of a Bézier curve that follows a quarter circle


def sticker_sheet(paper: Paper = "a4") -> bytes:
    """A one-page PDF, drawn in millimetres about the middle of the page."""
    from pumpire_studio.core.labels import SHEET_DIAMETERS_MM, SHEET_INKS  # `--help` need not wait for pydantic

    colours = [" ".join(f"{level / 255:.3f}" for level in ink) for ink in SHEET_INKS.values()]
    width, height = (side * _POINTS_PER_MM for side in _PAPER_MM[paper])
    drawing = [
        f"{_POINTS_PER_MM:.6f} 0 0 {_POINTS_PER_MM:.6f} {width / 2:.3f} {height / 2:.3f} cm 0.15 w",
        _text(-85, 119, 5, "Pumpire stickers, {} mm and {} mm".format(*SHEET_DIAMETERS_MM)),
        _text(-85, 112, 3.2, "Print at 100% (actual size) on matte paper. Use red for A and blue for B."),
        _text(
            -85,
            107,
            3.2,
            "Cut along the edge of each disc, and measure from cross to cross. Beyond 3 m, use two large ones.",
        ),
        *(
            _sticker((column - (columns - 1) / 2) * pitch, top - row * pitch, diameter / 2, colours[column % 2])
            for diameter, (pitch, columns, rows, top) in zip(SHEET_DIAMETERS_MM, _GRIDS, strict=True)
            for row in range(rows)
            for column in range(columns)
        ),
        _ruler(-RULER_MM / 2, -115),
    ]
    return _pdf(width, height, "\n".join(drawing))


def _sticker(x: float, y: float, radius: float, colour: str) -> str:
    corners = [complex(radius, _ARC * radius), complex(_ARC * radius, radius), complex(0, radius)]
    turned = ([corner * 1j**turn for corner in corners] for turn in range(4))
    outline = " ".join(" ".join(f"{p.real:.3f} {p.imag:.3f}" for p in quarter) + " c" for quarter in turned)
    return f"q 1 0 0 1 {x} {y} cm {colour} rg {radius} 0 m {outline} f 1 G 0.3 w -1.5 0 m 1.5 0 l 0 -1.5 m 0 1.5 l S Q"


def _ruler(left: float, y: float) -> str:
    ticks = (
        f"{left + mm} {y} m {left + mm} {y + 1.5 + (mm % 5 == 0) + (mm % 10 == 0)} l" for mm in range(RULER_MM + 1)
    )
    figures = (_text(left + mm - 0.7 * len(str(mm)), y + 4.5, 2.5, str(mm)) for mm in range(0, RULER_MM + 1, 10))
    caption = _text(left, y - 5, 3.2, f"This ruler must measure {RULER_MM} mm. If not, turn off the printer's scaling.")
    return "\n".join([f"{left} {y} m {left + RULER_MM} {y} l", *ticks, "S", *figures, caption])


def _text(x: float, y: float, size: float, words: str) -> str:
    return f"BT /Sans {size} Tf {x:.2f} {y:.2f} Td ({words}) Tj ET"


def _pdf(width: float, height: float, drawing: str) -> bytes:
    font = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R /ViewerPreferences << /PrintScaling /None >> >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {width:.3f} {height:.3f}] /Contents 4 0 R "
        f"/Resources << /Font << /Sans {font} >> >> >>",
        f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream",
    ]
    body, index = "%PDF-1.6\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + index + trailer).encode("ascii")
