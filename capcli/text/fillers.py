"""Tell alt text that a program or a template has put there from a description."""

import re

from capcli.text.labels import is_placeholder, strip_label

OFFICE_LENGTH = 150  # characters before Office's notice; a longer text is a person's, who left the notice standing

_OFFICE_NOTICES = (
    r"description automatically generated(?: with (?:very )?\w+ confidence)?",
    r"description generated with (?:very )?\w+ confidence",
    r"AI-generated content may be incorrect",
    r"automatisch generierte beschreibung(?: mit .{1,30})?|mit .{1,30} generierte beschreibung",
    r"beschreibung automatisch generiert(?: mit .{1,30})?|KI-generierte inhalte können .{1,30}",
    r"description générée (?:automatiquement|avec)(?: .{1,45})?|le contenu généré par l.IA peut .{1,30}",
    r"descripción generada (?:automáticamente|con)(?: .{1,30})?|el contenido generado por IA puede .{1,30}",
    r"descrição gerada (?:automaticamente|com)(?: .{1,30})?|os? conteúdos? gerados? por IA pode.{1,30}",
    r"descrizione generata (?:automaticamente|con)(?: .{1,35})?|il contenuto generato dall.IA potrebbe .{1,30}",
    r"automatisch gegenereerde beschrijving|beschrijving (?:is|automatisch) gegenereerd met .{1,35}",
    r"door AI gegenereerde inhoud .{1,30}",
    r"automatiskt? genere(?:rad|ret|rt) beskriv(?:ning|else)(?: med .{1,30})?",
    r"(?:AI|KI)-genere\w+ (?:innehåll|indhold|innhold) kan .{1,30}|indhold genereret af kunstig intelligens .{1,30}",
    r"kuvaus luotu automaattisesti(?:, .{1,30})?|tekoäly\w* (?:luotu|generoima) sisältö .{1,30}",
    r"opis wygenerowany automatycznie(?: przy .{1,35})?|zawartość wygenerowana przez .{1,60}",
    r"popis (?:byl vytvořen|se vygeneroval) automaticky.{0,30}|obsah (?:vy)?generovaný .{1,60} nesprávný",
    r"automaticky generovaný popis|automatikusan generált leírás|descriere generată automat",
    r"açıklama (?:.{1,30} )?otomatik olarak oluşturuldu|yapay zeka tarafından oluşturul\w+ içerik .{1,30}",
    r"автоматически созданное описание|содержимое, созданное искусственным интеллектом, .{1,30}",
    r"автоматично згенерований опис|περιγραφή που δημιουργήθηκε αυτόματα",
    r"تم إنشاء الوصف تلقائياً?|התיאור נוצר באופן אוטומטי",
    r"deskripsi dibuat secara otomatis|mô tả được tạo tự động|คำอธิบายที่สร้างโดยอัตโนมัติ",
    r"描述已自动生成|自动生成的说明|自動產生的描述|已生成.{1,3}可信度的说明",
    r"AI ?(?:生成的内容|產生的內容)可能不正[确確]",
    r"自動的に生成された説明|AI ?(?:によって生成された|生成)コンテンツは.{1,20}",
    r"자동 생성된 설명|(?:매우 )?\w+ 신뢰도로 (?:자동 )?생성된 설명|AI(?:가 생성한| 생성) 콘텐츠는 .{1,20}",
)
_OFFICE = rf".{{0,{OFFICE_LENGTH}}}(?:{'|'.join(_OFFICE_NOTICES)})[.。]?"
_PATH = r"(?:[a-z]:[\\/]|[~.]*/|\\\\|(?:https?|file|cid|data):|Macintosh HD:).*(?<![.!?])"
_FILE = r"(?:\S+ ){0,5}\S+\.(?:png|jpe?g|gif|tiff?|bmp|svg|e?ps|pdf|[ew]mf|webp|pptx?|xlsx?|ai|psd)"
# One word of ASCII, with more marks or digits than the name of a gene or a compound has.
_CODE = r"(?=[!-~]+$)(?=.*\d)(?:.*[#_{].*|.*\d{5}.*|[\da-f-]{16,}|.*\.g\d+)"
# The name of a screenshot, in any language, is a word or two and the second at which it was taken.
_TIMED = r"(?:\S+ ){1,3}\d{4}-\d\d-\d\d,? (?:\S{1,4} ){0,2}\d\d?\.?\d\d\.?\d\d(?: [ap]m)?"
_KINDS = (
    r"pictures?|images?|img|graphics?|chart|diagram|figure|fig|photo|object|shape|group|canvas|plot|screen ?shot|dsc"
    r"|illustration|thumbnail|scheme|gr|fx|ga|tikzpicture|environment|alt|text|alternative|description|content|of|for"
    r"|inline|embedded|unnamed|untitled|unlabell?ed|uncaptioned|placeholder|missing|graphical abstract"
    r"|graph|rplot|text ?box|google shape|continued|null|undefined"
    r"|grafik|bild|abbildung|diagramme?|imagen|imagem|immagine|figura|gr[áa]fico|graphique|afbeelding|obraz|kuva|resim"
    r"|рисунок|изображение|диаграмма|图片|圖片|图表|図|グラフ|그림"
)
# Only words for the kind of object, and numbers: "Picture 3", "image of Fig. 1".
_KIND = rf"\[?(?:(?:{_KINDS})(?![^\W\d_])(?:[\s\d_.,:;#()!-]|(?<=\d)[a-z]\b|s(?=\d)|(?<=;)p(?=\d))*+)+\]?"
_POINTER = (
    r"(?:please )?(?:see|refer to|details are in|(?:as )?described in)(?: the)?(?: \w+)? (?:caption|legend|text)"
    r"(?: (?:following the image|and surrounding text|for (?:more )?details|below|above))?"
    r"|no (?:alt(?:ernative|ernate)? text|(?:image |photo )?description)(?: (?:is )?(?:provided|available).{0,20})?"
    r"|(?:image|figure|description|alt text) (?:not available|unavailable|needed)"
    r"|(?:enter|add|insert) (?:alt(?:ernative)? text|(?:a |image )?description) here"
    r"|click (?:here )?to (?:enlarge|zoom|expand)|(?:download|view) (?:full[- ]size|larger) (?:image|figure)"
    r"|an external file that holds a picture, illustration, etc\..*"
    r"|the alternative text for this image may have been generated using AI"
)
_FILLER = re.compile(rf"{_OFFICE}|{_PATH}|{_FILE}|{_CODE}|{_TIMED}|{_KIND}|(?:{_POINTER})\.?", re.IGNORECASE)


def is_filler(alt_text: str | None) -> bool:
    """Whether alt text is missing or describes nothing, so that a new one may take its place.

    That is a file's name, a code, a placeholder, a publisher's stock phrase, or what Office writes by itself.
    """
    text = " ".join((alt_text or "").replace("\0", "").split())
    return is_placeholder(text) or any(_FILLER.fullmatch(each) for each in (text, strip_label(text)))
