"""Cut the report's fonts from Noto Sans CJK 2.004: `python cut.py FOLDER_OF_THE_TTC_FILES`."""

import sys
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTFont

SIMPLIFIED_CHINESE = 2
"""Its place in the collection."""
WESTERN = [*range(0x20, 0x180), *range(0x391, 0x3CA), *range(0x2010, 0x2300)]
LAST_ROW = {"Regular": 0xF7, "Bold": 0xD7}
"""Of GB 2312. Headings need only its first level."""

for weight, last in LAST_ROW.items():
    codes = [bytes([row, cell]) for row in range(0xA1, last + 1) for cell in range(0xA1, 0xFF)]
    text = "".join(code.decode("gb2312", "ignore") for code in codes)
    source = Path(sys.argv[1], f"NotoSansCJK-{weight}.ttc")
    font = TTFont(source, fontNumber=SIMPLIFIED_CHINESE, recalcTimestamp=False)
    options = subset.Options(layout_features=[], hinting=False, desubroutinize=True)
    options.name_IDs += [13, 14]
    cutter = subset.Subsetter(options)
    cutter.populate(unicodes=WESTERN, text=text)
    cutter.subset(font)
    # Under its own name it would be mistaken for the whole font, where that is installed.
    for record in font["name"].names:
        name = str(record).replace("Noto Sans CJK SC", "Report Sans")
        record.string = name.replace("NotoSansCJKsc", "ReportSans")
    font["CFF "].cff.fontNames = [f"ReportSans-{weight}"]
    font.save(Path(__file__).with_name(f"ReportSans-{weight}.otf"))
