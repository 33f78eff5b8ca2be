"""Reading a PDF back with Poppler, as a viewer would."""

import subprocess
from io import BytesIO

from PIL import Image

from tests.support.programs import find_program


def text_of(pdf):
    command = [find_program("pdftotext"), "-layout", "-", "-"]
    return subprocess.run(command, input=pdf, capture_output=True, check=True).stdout.decode()


def picture_of(pdf):
    """Of the first page."""
    command = [find_program("pdftoppm"), "-png", "-gray", "-singlefile", "-r", "100", "-"]
    drawn = subprocess.run(command, input=pdf, capture_output=True, check=True)
    assert not drawn.stderr
    return Image.open(BytesIO(drawn.stdout))
