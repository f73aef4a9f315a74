"""What papers call their figures and tables, as parts of patterns that ignore case."""

import re
from functools import lru_cache

ONLY_FIGURES = (
    r"fig(?:ures?|ur[aă]s?|uren|uur|urer|ur|s)?|abb(?:ildung(?:en)?)?|bild(?:er)?|afb(?:eelding(?:en)?)?"
    r"|rys(?:un(?:ek|k\w{1,3}))?|ryc(?:in\w{1,3})?|obr(?:[áa]z(?:ek|ok|k\w{1,3}))?|kuv(?:a|assa|io|iossa)|slik[aei]"
    r"|рис(?:ун(?:ок|к[а-я]{1,3}))?|фиг(?:ура)?|мал(?:юн(?:ок|к[а-я]{1,3}))?|σχήμα|εικόνα|[şs]ekil|joonis|hình|gambar"
    r"|illustrations?|ilustraci[óo]n"
)
JOINED_FIGURES = (
    r"(?<![试試企意])[插挿]?[图圖図][表版]?|그림|도표"
    r"|(?:ال)?(?:أش[كک]ال|ش[كک\u0370-\u03ff]ل(?:ين|ان)?)|איור|תרשים|รูปที่|ภาพที่|चित्र"
)
"""In these scripts nothing need set the word off from the one before it.

Some fonts give a joined kaf a Greek code.
"""

OWN_SERIES = {
    "Scheme": r"schemes?|sch[eé]mas?|esquemas?|схем[аеыу]",
    "Plate": r"plates?",
    "Chart": r"charts?",
    "Exhibit": r"exhibits?",
    "Graph": r"graphs?|gr[áa]fic[oa]s?|graphiques?|grafi[e]?k|graf|wykres|график[еа]?|グラフ|그래프",
    "Photo": r"photo(?:graph(?:ie)?)?s?|fot(?:o(?:graf[íi][ae])?s?)?|фото|写真|照片|사진|(?:ال)?صورة",
    "Map": r"maps?|mapas?|mappa|cartes?|karten?|kaart|карт[аеы]|지도|(?:ال)?خريطة",
    "Diagram": r"diagram(?:s|as?|me?s?|ma)?|диаграмм[аеы]|(?:ال)?مخطط",
    "Image": r"images?|imagen|imagem|immagine",
    "Picture": r"pictures?|pic",
}
"""Papers number these apart from their figures, so Scheme 1 is not Figure 1."""
EVERYDAY = ("Graph", "Photo", "Map", "Diagram", "Image", "Picture")
"""These also title panels and the rows of tables, so "Image 1" alone is no label."""

TABLES = (
    r"tab(?:le|elle|leau|la|ella|el|ela|ell|ulka|lo)?|t a b l e|табл(?:иц[ая])?|algorithm|listing|quadro|cuadro|bảng"
    r"|[附续續]?表|算法|표|(?:ال)?جدول(?: رقم)?|טבלה"
)
SUPPLEMENT = (
    r"supp(?:l(?:ement(?:ary|al)?)?)?\.?|supporting(?:\s+information)?|SI|online|web|ergänzende|[es]-?(?=fig)"
    r"|[补補]充|附(?=[图圖])"
)
SUPPLEMENT_AFTER = r"suppl[ée]mentaire|s[u]pp?lementa(?:ria|re|r)"

STEMS = re.compile(
    r"fi[g\u00ad]|ab[b\u00ad]|bild|afb|ry[sc]|obr|kuv|slik|ekil|joon|hình|gambar|il+ustra|exhibit|chart|sch[eé]m|esquem"
    r"|plate|ábr|pav|gr[áa]f|wykres|\b(?:graph|[pf]h?ot|map|[ck]a+rt|diagram|im+ag|pic)\w*\.? [\d(a-z][\d.\s,)]"
    r"|[\u0370-\u1cff\u3040-\ud7af]"
)
"""Lower-case text without any of these cites nothing."""

GOES_ON = (
    r"[,;)\]、。،؛]|(?:\([a-z]\)\s*)?(?:[a-zà-ÿа-я]{2,}\b(?!-)|&"
    r"|所示|[为為是]|[显顯展]示(?![器屏界模系])|[给給列示]出|表[明示]|可(?:以|知|[见見](?!光)|看)|(?:描述|[说說]明|反映|比较|对比)了"
    r"|[和与與及至~][图圖図表\d]|中[,的可所]|[にはのをでとがもへ](?![じん])|から|より|および|及び"
    r"|(?:[은는이가을를과와의]|에[서는]?는?|으?로|처럼|부터)\s)"
)
"""What follows a label when a sentence goes on from it."""

_SERIES = {name: re.compile(pattern) for name, pattern in OWN_SERIES.items()}


@lru_cache(maxsize=256)
def series_of(word: str) -> str | None:
    """The English name of the series that a lower-case word stands for. None for plain figures."""
    return next((name for name, pattern in _SERIES.items() if pattern.fullmatch(word)), None)
